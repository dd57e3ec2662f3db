#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "jobs/page/figures.hpp"
#include "jobs/page/markup.hpp"

namespace dcl::page {
namespace {

using slice = saved_trace::slice;

constexpr std::size_t most_ranks_drawn = 8;
constexpr std::size_t named_kernels = 3;
constexpr int column_width = 2;
constexpr int columns = plot_width / column_width;

/// The page's classes. The first are those of the longest kernels.
enum style : std::uint8_t { other_kernel = named_kernels, copy, message, waiting, files, styles };
constexpr std::array<const char*, styles> style_names{"kernel", "second",  "third",   "other",
                                                      "copy",   "message", "waiting", "files"};
constexpr std::array<const char*, saved_trace::kinds> lane_names{"device", "copies", "network",
                                                                 "host"};

struct time_range {
  double begin;
  double end;
  [[nodiscard]] double column_of(double time) const {
    return columns * std::clamp((time - begin) / (end - begin), 0.0, 1.0);
  }
};

class timeline {
public:
  timeline(const saved_trace& trace, const run_use& use) : trace_(trace), use_(use) {}

  std::string draw(time_range shown) {
    std::string body;
    int y = 24;
    for (const auto& [rank, slices] : trace_.slices) {
      body += fmt::format(R"(<text x="0" y="{}" class="strong">rank {}</text>)",
                          y + lane_height_ / 2 + 4, rank);
      const int top = y;
      for (int kind = 0; kind < saved_trace::kinds; ++kind) {
        if (std::ranges::count(slices, kind, &slice::of) == 0) continue;
        body += fmt::format(
            R"(<text x="{}" y="{}" class="end">{}</text><rect x="{}" y="{}" width="{}" height="{}" class="empty"/>)",
            plot_left - 6, y + lane_height_ / 2 + 4, lane_names.at(kind), plot_left, y, plot_width,
            lane_height_);
        body += lane(slices, kind, shown, y + lane_height_);
        y += lane_height_ + 2;
      }
      y = std::max(y, top + lane_height_) + 10;
    }
    return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="Timeline">{}{}</svg>)",
                       figure_width, y, axis(shown, y - 8), body);
  }

  /// Of what has been drawn.
  [[nodiscard]] std::string legend() const {
    constexpr std::array labels{"other kernels", "copies", "messages under way",
                                "waiting for other ranks", "loading and storing"};
    std::string entries;
    for (const std::size_t used : used_) {
      entries += legend_entry(style_names.at(used), used < named_kernels
                                                        ? escaped(use_.kernels[used].name)
                                                        : labels.at(used - named_kernels));
    }
    return fmt::format(R"(<p class="legend">{}</p>)", entries);
  }

private:
  [[nodiscard]] std::size_t style_of(const slice& drawn) const {
    const std::string& name = trace_.names[drawn.name];
    if (drawn.of == saved_trace::host) return name.starts_with("wait") ? waiting : files;
    if (drawn.of != saved_trace::device) return drawn.of == saved_trace::copies ? copy : message;
    for (std::size_t i = 0; i < std::min(named_kernels, use_.kernels.size()); ++i) {
      if (use_.kernels[i].name == name) return i;
    }
    return other_kernel;
  }

  /// For each style, the share of each column that it covers, over all the lanes of this kind.
  [[nodiscard]] auto coverage(const std::vector<slice>& slices, int kind, time_range shown) const {
    std::vector<std::array<double, styles>> covered(columns);
    const slice* last = nullptr;
    double reached = 0;
    int lanes = 0;
    for (const slice& next : slices) {
      if (next.of != kind) continue;
      if (last == nullptr || last->lane != next.lane) {
        ++lanes;
        reached = 0;
      }
      last = &next;
      // A slice inside another adds nothing.
      const double from = std::max(reached, shown.column_of(next.begin));
      reached = std::max(from, shown.column_of(next.end));
      for (auto column = static_cast<int>(from); column < reached; ++column) {
        covered[column][style_of(next)] +=
            std::min<double>(reached, column + 1) - std::max<double>(from, column);
      }
    }
    for (auto& column : covered) {
      for (double& share : column) share /= lanes;
    }
    return covered;
  }

  /// Styles are stacked in each column, and columns that are alike are drawn as one.
  std::string lane(const std::vector<slice>& slices, int kind, time_range shown, int floor) {
    const auto covered = coverage(slices, kind, shown);
    const auto height_below = [&](int column, std::size_t end) {
      double share = 0;
      for (std::size_t s = 0; s < end; ++s) share += covered[column][s];
      return share > 1e-6 ? std::max(1L, std::lround(lane_height_ * share)) : 0;
    };
    std::string paths;
    for (std::size_t s = 0; s < styles; ++s) {
      const auto band = [&](int column) {
        return std::pair(height_below(column, s), height_below(column, s + 1));
      };
      std::string outline;
      for (int begin = 0, end = 0; begin < columns; begin = end) {
        while (end < columns && band(end) == band(begin)) ++end;
        const auto [low, high] = band(begin);
        if (low == high) continue;
        outline += fmt::format("M{0} {1}h{2}v{3}h-{2}", plot_left + column_width * begin,
                               floor - high, column_width * (end - begin), high - low);
      }
      if (outline.empty()) continue;
      used_.insert(s);
      paths += fmt::format(R"(<path class="{}" d="{}"/>)", style_names.at(s), outline);
    }
    return paths;
  }

  /// Times count from the time_range's beginning.
  static std::string axis(time_range shown, int bottom) {
    const double length = shown.end - shown.begin;
    double step = std::pow(10, std::floor(std::log10(length / 8)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= length / step > 8 ? factor : 1;
    std::string ticks;
    for (int tick = 0; tick * step <= length; ++tick) {
      ticks += fmt::format(
          R"(<path class="rule" d="M{0:.1f} 16V{1}"/><text x="{0:.1f}" y="11" class="middle">{2}</text>)",
          plot_left + plot_width * tick * step / length, bottom, duration_text(tick * step));
    }
    return ticks;
  }

  const saved_trace& trace_;
  const run_use& use_;
  int lane_height_ = trace_.slices.size() > 2 ? 12 : 20;
  std::set<std::size_t> used_;
};

/// A few launches from the middle of the run, if it has too many to tell apart.
std::optional<time_range> close_up(const std::vector<slice>& slices, double until) {
  constexpr std::size_t launches_shown = 16;
  std::vector<double> begins;
  for (const slice& next : slices) {
    if (next.of == saved_trace::device && next.begin <= until) begins.push_back(next.begin);
  }
  if (begins.size() < 3 * launches_shown) return std::nullopt;
  std::ranges::sort(begins);
  const time_range shown{begins[begins.size() / 2], begins[begins.size() / 2 + launches_shown]};
  return shown.end - shown.begin > 1e-9 ? std::optional(shown) : std::nullopt;
}

} // namespace

std::vector<std::size_t> ranks_to_draw(const run_use& use) {
  const std::size_t ranks = use.by_rank.size();
  std::set<std::size_t> chosen{use.busiest, use.idlest};
  const std::size_t spaced = ranks <= most_ranks_drawn ? ranks : most_ranks_drawn - 2;
  for (std::size_t i = 0; i < spaced; ++i)
    chosen.insert(i * (ranks - 1) / std::max<std::size_t>(spaced - 1, 1));
  return {chosen.begin(), chosen.end()};
}

std::string timeline_figure(const saved_trace& trace, const run_use& use) {
  double end = 1e-6;
  for (const auto& [rank, slices] : trace.slices) {
    for (const slice& next : slices) end = std::max(end, next.end);
  }
  std::string notes = "The height of a colour is its share of that moment.";
  if (trace.slices.size() < use.by_rank.size()) {
    notes += fmt::format(
        " These are {} of the {} ranks, with the busiest (rank {}) and the idlest (rank {}).",
        trace.slices.size(), count_text(static_cast<double>(use.by_rank.size())), use.busiest,
        use.idlest);
  }
  if (trace.cut_at) {
    end = std::max(*trace.cut_at, 1e-6);
    notes += fmt::format(
        " <b>The trace reached its <code>--trace-limit</code>, so this is only the first {} of "
        "{}.</b>",
        duration_text(end), duration_text(use.seconds));
  }
  timeline drawn(trace, use);
  std::string pictures = drawn.draw({0, end});
  if (const std::optional<time_range> near = close_up(trace.slices.at(use.busiest), end)) {
    pictures += fmt::format("<h3>Close up: {} from {} into the run</h3>{}",
                            duration_text(near->end - near->begin), duration_text(near->begin),
                            drawn.draw(*near));
  }
  return fmt::format("<p>{}</p>{}{}", notes, drawn.legend(), pictures);
}

} // namespace dcl::page
