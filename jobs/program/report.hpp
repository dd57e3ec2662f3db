// A finished run's figures, from all ranks.
#pragma once

#include "runtime/run/setup/run_figures.hpp"
#include "runtime/run/setup/settings.hpp"

namespace dcl::program {

/// Raised if a key ever changes its meaning. Keys may be added within a version.
constexpr int report_format_version = 1;

/// Every rank calls this. The first gets every rank's figures, and the others their own.
std::vector<setup::run_figures> gather_figures(comm::network& ranks, const setup::run_figures& own);

std::string report_json(const job_description& job, const setup::job_settings& settings,
                        const std::vector<setup::run_figures>& ranks);
/// The longest of any rank.
double seconds_of(const std::vector<setup::run_figures>& ranks);
std::string closing_summary(const std::vector<setup::run_figures>& ranks);

/// A line on the rank that held the most, if that was far more than its share. Otherwise "".
std::string memory_note(const std::vector<setup::run_figures>& ranks);

} // namespace dcl::program
