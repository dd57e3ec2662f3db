// The page's figures, as markup. Each has a greatest size, whatever the ranks and the events.
#pragma once

#include "jobs/page/saved_trace.hpp"
#include "jobs/page/time_use.hpp"

namespace dcl::page {

/// Every figure is drawn this wide, with its labels left of `plot_left`.
constexpr int figure_width = 960;
constexpr int plot_left = 130;
constexpr int plot_width = 800;

/// The few that a timeline shows: the busiest, the idlest, and others evenly spaced.
std::vector<std::size_t> ranks_to_draw(const run_use& use);
std::string timeline_figure(const saved_trace& trace, const run_use& use);

/// An average rank's time, which is all of a timeline that a report alone gives.
std::string totals_figure(const run_use& use);
std::string balance_figure(const saved_report& report, const run_use& use);
std::string traffic_figure(const saved_report& report);

/// These are empty for a report that lacks their keys.
std::string phases_figure(const saved_report& report);
std::string throughput_figure(const saved_report& report, const run_use& use);

} // namespace dcl::page
