#include "runtime/planning/regions/slant_operations.hpp"

#include <array>

namespace dcl::regions {
namespace {

using section = region::section;

/// How many repeats of the shorter period come nearest to one of the longer.
int64_t pace_of(int64_t longer, int64_t shorter) { return (longer + shorter / 2) / shorter; }

/// A pattern here is one of solid runs.
slant runs_of(const section& shown, span part) {
  if (shown.slanted) return *shown.slanted;
  const int64_t first = floor_div(part.begin, shown.period) - 1;
  slant runs{{}, floor_div(part.end, shown.period) + 2 - first};
  for (const section& run : shown.pattern->sections()) {
    for (const int64_t at : {run.begin, run.end})
      runs.edges.push_back(edge{at, shown.period}.after(first));
  }
  return runs;
}

/// Goes through the repeats of the first slant, which are its frames. While the edges in and next
/// to a frame keep their order, later frames give the same runs with their edges moved on.
class frame_sweep {
public:
  frame_sweep(const slant& a, const slant& b, rule keep) : sides_{&a, &b}, keep_(keep) {}

  void run(span part, region_builder& out) {
    const slant& frames = *sides_[0];
    for (int64_t at = part.begin; at < part.end;) {
      const edge opening = frames.edges.front().after(frames.repeat_at(at));
      const span frame{at, std::min(opening.after(1).at, part.end)};
      alike_ = frame.size() == opening.step ? (part.end - at) / opening.step : 1;
      mark_edges(frame);
      slant kept{kept_edges(frame), alike_};
      // In the last frame, the runs may reach past where the first of them would next begin.
      if (alike_ > 1 && !kept.edges.empty() &&
          kept.bounds().end > kept.edges.front().after(alike_).at)
        kept.repeats = --alike_;
      if (alike_ == 1) {
        for (std::size_t i = 0; i < kept.edges.size(); i += 2)
          out.append(span{kept.edges[i].at, kept.edges[i + 1].at});
      } else if (!kept.edges.empty()) {
        out.append(section_of(kept));
      }
      at += frame.size() * alike_;
    }
  }

private:
  /// An edge of one side, or of the frame, with its step from frame to frame.
  struct boundary {
    edge place;
    unsigned toggles = 0;
  };

  void mark_edges(span frame) {
    const int64_t period = sides_[0]->period();
    boundaries_.assign({{{frame.begin, period}}, {{frame.end, period}}});
    inside_ = 0;
    for (const unsigned side : {0U, 1U}) {
      const slant& runs = *sides_[side];
      const int64_t pace = pace_of(period, runs.period());
      const int64_t first = runs.edges_up_to(frame.begin) - 1;
      const int64_t last = runs.edges_up_to(frame.end - 1);
      if (first % 2 == 0) inside_ |= 1U << side;
      for (int64_t i = first; i <= std::min(last, runs.edge_count() - 1); ++i)
        boundaries_.push_back({{runs[i].at, runs[i].step * pace}, i > first ? 1U << side : 0});
      const int64_t to_spare = std::max<int64_t>(runs.edge_count() - 1 - last, 0);
      alike_ = std::min(alike_, to_spare / (std::ssize(runs.edges) * pace) + 1);
    }
    std::ranges::sort(boundaries_, {}, [](const boundary& m) { return m.place.at; });
    for (std::size_t i = 1; i < boundaries_.size(); ++i) {
      const int64_t gap = boundaries_[i].place.at - boundaries_[i - 1].place.at;
      const int64_t closing = boundaries_[i - 1].place.step - boundaries_[i].place.step;
      if (gap == 0 && closing != 0) alike_ = 1;
      if (gap > 0 && closing > 0) alike_ = std::min(alike_, (gap - 1) / closing + 1);
    }
  }

  [[nodiscard]] std::vector<edge> kept_edges(span frame) const {
    const std::array is_kept{false, keep_.only_first, keep_.only_second, keep_.both};
    std::vector<edge> kept;
    unsigned inside = inside_;
    for (std::size_t i = 0; i < boundaries_.size(); ++i) {
      const edge place = boundaries_[i].place;
      inside ^= boundaries_[i].toggles;
      if (i + 1 < boundaries_.size() && boundaries_[i + 1].place.at == place.at) continue;
      const bool wanted = place.at >= frame.begin && place.at < frame.end && is_kept[inside];
      if (wanted != (kept.size() % 2 == 1)) kept.push_back(place);
    }
    return kept;
  }

  std::array<const slant*, 2> sides_;
  rule keep_;
  std::vector<boundary> boundaries_;
  /// A bit for each side that holds the frame's first element.
  unsigned inside_ = 0;
  /// How many frames, from this one on, have their edges in the same order.
  int64_t alike_ = 1;
};

} // namespace

bool drift_slowly(const section& a, const section& b, span part) {
  constexpr int64_t least_frames = 4;
  constexpr int64_t most_runs = 64;
  if (part.size() / least_frames < a.period) return false;
  const auto has_few_runs = [](const section& side, int64_t pace) {
    if (side.slanted) return std::ssize(side.slanted->edges) / 2 <= most_runs / pace;
    return std::ssize(side.pattern->sections()) <= most_runs / pace &&
           std::ranges::all_of(side.pattern->sections(), &section::is_solid);
  };
  const int64_t pace = pace_of(a.period, b.period);
  return std::abs(a.period - pace * b.period) <= b.period / 8 && has_few_runs(a, 1) &&
         has_few_runs(b, pace);
}

void combine_drifting(const section& a, const section& b, span part, rule keep,
                      region_builder& out) {
  const slant first = runs_of(a, part);
  const slant second = runs_of(b, part);
  frame_sweep(first, second, keep).run(part, out);
}

void append_gaps(const slant& runs, span part, region_builder& out) {
  const slant everything{{runs.edges.front(), runs.edges.front().after(1)}, runs.repeats};
  frame_sweep(runs, everything, {false, true, false}).run(part, out);
}

} // namespace dcl::regions
