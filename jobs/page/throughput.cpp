// The phases of a run, and where in its launches the time goes.
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "jobs/page/figures.hpp"
#include "jobs/page/markup.hpp"

namespace dcl::page {
namespace {

std::string rate_text(double groups_per_second) { return fmt::format("{:.3g}", groups_per_second); }

/// The least and the greatest, with where each is.
struct extremes {
  std::vector<std::pair<double, std::string>> all;

  [[nodiscard]] std::string cells() const {
    if (all.empty()) return "<td></td><td></td>";
    const auto [least, most] = std::ranges::minmax(all);
    return fmt::format("<td>{} <small>{}</small></td><td>{} <small>{}</small></td>",
                       rate_text(least.first), least.second, rate_text(most.first), most.second);
  }
};

std::string rate_row(const saved_report& report, const std::string& kernel) {
  extremes devices;
  extremes units;
  for (std::size_t rank = 0; rank < report.per_rank.size(); ++rank) {
    for (const saved_report::device_rate& rate : report.per_rank[rank].throughput) {
      if (rate.kernel != kernel) continue;
      const std::string where = fmt::format(
          "rank {}{}", rank,
          report.per_rank[rank].devices.size() > 1 ? fmt::format(", device {}", rate.device) : "");
      devices.all.emplace_back(rate.groups_per_second, where);
      for (std::size_t unit = 0; unit < rate.units.size(); ++unit) {
        if (rate.units[unit] > 0)
          units.all.emplace_back(rate.units[unit], fmt::format("{}, unit {}", where, unit));
      }
    }
  }
  if (devices.all.empty()) return "";
  return fmt::format("<tr><th><code>{}</code></th>{}{}</tr>", escaped(kernel), devices.cells(),
                     units.cells());
}

double total_of(const saved_report::launch_map& map) {
  return std::accumulate(map.seconds.begin(), map.seconds.end(), 0.0);
}

std::string map_figure(const saved_report::launch_map& map) {
  const std::int64_t rows = std::ssize(map.seconds) / map.columns;
  const double width =
      (map.columns > 16 || rows == 1 ? plot_width : 320.0) / static_cast<double>(map.columns);
  const double height = std::min(320.0 / static_cast<double>(rows), 40.0);
  const double most = std::ranges::max(map.seconds);
  std::string cells;
  for (std::int64_t cell = 0; cell < std::ssize(map.seconds); ++cell) {
    const std::int64_t row = cell / map.columns;
    cells += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" class="waiting" opacity="{:.2f}"><title>{}</title></rect>)",
        plot_left + width * static_cast<double>(cell % map.columns),
        height * static_cast<double>(row), width, height, 0.04 + 0.96 * map.seconds[cell] / most,
        duration_text(map.seconds[cell]));
  }
  return fmt::format(
      R"(<h3><code>{}</code>, on {:.0f} groups</h3><p>Dimension {:.0f} goes across{}. A launch takes {} of device time, and its darkest cell {:.1f} times as long as an average one.</p>)"
      R"(<svg viewBox="0 0 {} {:.0f}" role="img" aria-label="Where in the launch the time goes">{}</svg>)",
      escaped(map.kernel), fmt::join(map.groups, " × "), map.dimensions[0],
      rows > 1 ? fmt::format(", and {:.0f} down", map.dimensions[1]) : "",
      duration_text(total_of(map)), most * static_cast<double>(map.seconds.size()) / total_of(map),
      figure_width, height * static_cast<double>(rows), cells);
}

std::string maps_of(const saved_report& report) {
  constexpr std::size_t most_maps = 4;
  std::vector<saved_report::launch_map> maps = report.maps;
  std::erase_if(maps, [](const saved_report::launch_map& map) { return total_of(map) == 0; });
  if (maps.empty())
    return "<p>For compute units, and a map of each launch, run the job with "
           "<code>--counters</code>.</p>";
  std::ranges::stable_sort(maps, std::greater(), total_of);
  maps.resize(std::min(maps.size(), most_maps));
  std::string figures;
  for (const saved_report::launch_map& map : maps) figures += map_figure(map);
  return figures;
}

} // namespace

std::string phases_figure(const saved_report& report) {
  if (!report.bound || report.seconds == 0) return "";
  constexpr std::size_t most_rows = 24;
  const auto row = [](const std::string& when, const saved_report::phase& phase) {
    return fmt::format(R"(<tr><th>{}</th><td>{}</td><td>{}</td><td class="prose">{}</td></tr>)",
                       when, escaped(phase.by), percent_text(phase.share),
                       escaped(phase.advice, 400));
  };
  std::string rows = row("The whole run", *report.bound);
  for (std::size_t i = 0; report.phases.size() > 1 && i < std::min(report.phases.size(), most_rows);
       ++i) {
    const saved_report::phase& phase = report.phases[i];
    rows +=
        row(fmt::format("{} to {}", duration_text(phase.begin), duration_text(phase.end)), phase);
  }
  return R"(<table><tr><th>When</th><th>Bound by</th><th>Its share</th><th class="prose">What to try</th></tr>)" +
         rows + "</table>";
}

std::string throughput_figure(const saved_report& report, const run_use& use) {
  constexpr std::size_t most_rows = 12;
  std::string rows;
  for (std::size_t i = 0; i < std::min(use.kernels.size(), most_rows); ++i)
    rows += rate_row(report, use.kernels[i].name);
  if (rows.empty()) return "";
  return "<p>Work-groups for each second that the kernel "
         "ran.</p><table><tr><th>Kernel</th><th>Slowest device</th>"
         "<th>Fastest</th><th>Slowest compute unit</th><th>Fastest</th></tr>" +
         rows + "</table>" + maps_of(report);
}

} // namespace dcl::page
