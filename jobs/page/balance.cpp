#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "core/messages.hpp"
#include "jobs/page/figures.hpp"
#include "jobs/page/markup.hpp"

namespace dcl::page {
namespace {

constexpr std::size_t most_bars = 32;

struct part {
  double time_use::*seconds;
  const char* style;
  const char* label;
};
constexpr std::array<part, 5> parts{{{&time_use::kernels, "kernel", "kernels"},
                                     {&time_use::files, "files", "loading and storing"},
                                     {&time_use::checkpoints, "copy", "checkpoints"},
                                     {&time_use::waiting, "waiting", "waiting for other ranks"},
                                     {&time_use::rest, "rest", "the rest"}}};

std::string bar(const run_use& use, const time_use& shown, const std::string& label, int y,
                int height) {
  std::string drawn = fmt::format(R"(<text x="{}" y="{}" class="end">{}</text>)", plot_left - 6,
                                  y + height / 2 + 4, label);
  double x = plot_left;
  for (const part& next : parts) {
    const double width = plot_width * use.share(shown.*next.seconds);
    if (width < 0.05) continue;
    drawn += fmt::format(
        R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" class="{}"><title>{}: {}</title></rect>)",
        x, y, width, height, next.style, next.label, duration_text(shown.*next.seconds));
    x += width;
  }
  return drawn;
}

std::string chart(const run_use& use, const std::string& bars, int height) {
  std::string entries;
  for (const part& next : parts) {
    const double share = use.share(use.mean.*next.seconds);
    if (share > 0)
      entries += legend_entry(next.style, fmt::format("{}, {}", next.label, percent_text(share)));
  }
  return fmt::format(
      R"(<p class="legend">{}</p><svg viewBox="0 0 {} {}" role="img" aria-label="Shares of the time">{}</svg>)",
      entries, figure_width, height, bars);
}

std::string spread(const saved_report& report, const char* label,
                   double saved_report::rank::*figure, std::string (*as_text)(double)) {
  std::vector<std::size_t> order(report.per_rank.size());
  std::iota(order.begin(), order.end(), 0);
  const auto value = [&](std::size_t rank) { return report.per_rank[rank].*figure; };
  std::ranges::stable_sort(order, {}, value);
  std::string cells;
  for (const std::size_t rank : {order.front(), order[order.size() / 2], order.back()})
    cells += fmt::format("<td>{} <small>rank {}</small></td>", as_text(value(rank)), rank);
  return fmt::format("<tr><th>{}</th>{}</tr>", label, cells);
}

} // namespace

std::string totals_figure(const run_use& use) {
  return chart(use, bar(use, use.mean, "an average rank", 0, 24), 26);
}

std::string balance_figure(const saved_report& report, const run_use& use) {
  const std::size_t ranks = use.by_rank.size();
  const std::size_t group = (ranks + most_bars - 1) / most_bars;
  const int pitch = ranks > 8 ? 15 : 22;
  std::string bars;
  int y = 0;
  for (std::size_t begin = 0; begin < ranks; begin += group, y += pitch) {
    const std::size_t end = std::min(begin + group, ranks);
    const auto first = use.by_rank.begin();
    const time_use& busiest =
        *std::ranges::max_element(first + begin, first + end, {}, &time_use::work);
    bars += bar(use, busiest, ranks_text(begin, end), y, pitch - 3);
  }
  std::string figure =
      fmt::format("<p>Each bar is the run's {}{}. The percentages are an average rank's.</p>{}",
                  duration_text(use.seconds),
                  group > 1 ? ", as the busiest of its ranks spent it" : "", chart(use, bars, y));
  if (ranks == 1) return figure;
  using rank = saved_report::rank;
  return figure + "<table><tr><th></th><th>Least</th><th>Median</th><th>Most</th></tr>" +
         spread(report, "Kernel time", &rank::busy_seconds, duration_text) +
         spread(report, "Waiting, also while kernels run", &rank::wait_seconds, duration_text) +
         spread(report, "Sent", &rank::bytes_sent, byte_size) +
         spread(report, "Device memory", &rank::peak_device_bytes, byte_size) + "</table>";
}

} // namespace dcl::page
