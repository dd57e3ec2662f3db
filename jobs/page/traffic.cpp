#include <fmt/format.h>

#include <algorithm>

#include "core/messages.hpp"
#include "jobs/page/figures.hpp"
#include "jobs/page/markup.hpp"

namespace dcl::page {
namespace {

constexpr std::size_t most_cells_along = 32;
constexpr int top = 40;
/// The least that can be told from an empty cell.
constexpr double faintest = 0.15;

std::string scale(int x, double most) {
  constexpr int steps = 4;
  std::string drawn;
  for (int step = 0; step <= steps; ++step) {
    const double share = 1 - static_cast<double>(step) / steps;
    const int y = top + 20 * step;
    drawn += fmt::format(
        R"(<rect x="{}" y="{}" width="16" height="16" class="message" opacity="{:.2f}"/><text x="{}" y="{}">{}</text>)",
        x, y, faintest + (1 - faintest) * share, x + 22, y + 12,
        step < steps ? byte_size(most * share) : "a little");
  }
  return drawn;
}

} // namespace

std::string traffic_figure(const saved_report& report) {
  const std::size_t ranks = report.per_rank.size();
  const std::size_t group = (ranks + most_cells_along - 1) / most_cells_along;
  const std::size_t along = (ranks + group - 1) / group;
  std::vector<double> cells(along * along);
  std::size_t most_peers = 0;
  for (std::size_t from = 0; from < ranks; ++from) {
    const auto& sent = report.per_rank[from].sent_to;
    for (const saved_report::traffic& to : sent)
      cells[from / group * along + to.rank / group] += to.bytes;
    most_peers = std::max(most_peers, sent.size());
  }
  const double most = std::ranges::max(cells);
  if (most == 0)
    return ranks == 1 ? "<p>One rank sends nothing.</p>"
                      : "<p>No buffer's data crossed between ranks.</p>";

  const std::size_t cell = std::min<std::size_t>(48, 448 / along);
  const std::size_t side = cell * along;
  const auto named = [&](std::size_t at) {
    return ranks_text(at * group, std::min((at + 1) * group, ranks));
  };
  std::string drawn = fmt::format(
      R"(<text x="{0}" y="12" class="strong">to rank</text><text x="0" y="{1}" class="strong">from rank</text><rect x="{0}" y="{2}" width="{3}" height="{3}" class="empty"/>)",
      plot_left, top + cell / 2 + 4, top, side);
  for (std::size_t at = 0; at<along; at += along> 16 ? 4 : 1) {
    const std::size_t middle = at * cell + cell / 2;
    drawn += fmt::format(
        R"(<text x="{0}" y="{1}" class="middle">{4}</text><text x="{2}" y="{3}" class="end">{4}</text>)",
        plot_left + middle, top - 6, plot_left - 6, top + middle + 4, at * group);
  }
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (cells[at] == 0) continue;
    drawn += fmt::format(
        R"(<rect x="{0}" y="{1}" width="{2}" height="{2}" class="message" opacity="{3:.2f}"><title>{4} to {5}: {6}</title></rect>)",
        plot_left + at % along * cell, top + at / along * cell, cell - 1,
        faintest + (1 - faintest) * cells[at] / most, named(at / along), named(at % along),
        byte_size(cells[at]));
  }
  return fmt::format(
      R"(<p>{} in all. No rank sends to more than {}.{}</p><svg viewBox="0 0 {} {}" role="img" aria-label="Traffic matrix">{}{}</svg>)",
      byte_size(report.bytes_sent), counted(static_cast<std::int64_t>(most_peers), "other"),
      group > 1 ? fmt::format(" A cell adds up {0} ranks by {0}.", group) : "", figure_width,
      top + std::max<std::size_t>(side, 100), drawn,
      scale(static_cast<int>(plot_left + side + 30), most));
}

} // namespace dcl::page
