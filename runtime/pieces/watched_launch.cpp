#include "runtime/pieces/watched_launch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/pieces/piece_line.hpp"

namespace dcl {
namespace {

constexpr double microseconds = 1e6;
constexpr double bytes_each_second = 1e9;

enum sum : std::uint8_t { idle_workers, busy_workers, time_to_save, time_spent };

/// The layers that begin `left`, with about so many groups.
group_box slab_of(const piece_line& line, int dimension, span left, int64_t groups) {
  group_box slab = line.part();
  const int64_t layers =
      std::max<int64_t>(groups / (slab.count() / slab.along[dimension].size()), 1);
  slab.along[dimension] = {left.begin,
                           left.begin + (dimension == 0 ? line.grains().take(layers, left.size())
                                                        : std::min(layers, left.size()))};
  return slab;
}

} // namespace

struct watched_launch::watched_part {
  piece_line line;
  std::size_t place;
  /// A slab ends with the device partly idle, for longest where it has many units.
  int64_t least_groups;

  [[nodiscard]] bool is_busy(const leftover& left) const {
    return !left.groups.empty() || line.under_way() > 0;
  }
};

void watched_launch::begin(int dimension) {
  dimension_ = dimension;
  deals_ = 0;
  costs_.clear();
  seconds_.clear();
}

void watched_launch::end_slab(watched_part& part, const geometry& sizes) {
  const timed_piece ended = part.line.end_oldest();
  const span layers = ended.groups.along[dimension_];
  const auto extent = static_cast<double>(sizes.groups(dimension_));
  const cost_stretch cost{static_cast<double>(layers.begin) / extent,
                          static_cast<double>(layers.end) / extent, ended.seconds};
  seconds_[part.place] += ended.seconds;
  std::vector<cost_stretch>& costs = costs_[part.place];
  if (!costs.empty() && costs.back().end == cost.begin &&
      costs.back().seconds < seconds_[part.place] / 16) {
    costs.back() = {costs.back().begin, cost.end, costs.back().seconds + cost.seconds};
  } else {
    costs.push_back(cost);
  }
  // The geometric mean of the last pace and that of the stretch before it is steadier than either.
  const cost_stretch& lately = costs.back();
  const double pace = std::sqrt(cost.seconds / (cost.end - cost.begin) * lately.seconds /
                                (lately.end - lately.begin));
  leftover& left = left_[part.place];
  left.seconds = pace * static_cast<double>(left.groups.size()) / extent;
}

void watched_launch::advance(watched_part& part, const geometry& sizes) {
  span& left = left_[part.place].groups;
  const bool starts = !left.empty();
  if (starts) {
    const double seconds = is_restless_ ? 0 : std::max(seconds_[part.place] / 128, 1e-3);
    const int64_t least = is_restless_ ? part.line.part().count() / 8 : part.least_groups;
    const group_box slab =
        slab_of(part.line, dimension_, left, std::max(part.line.groups_for(seconds), least));
    part.line.start(slab);
    left.begin = slab.along[dimension_].end;
  }
  if (part.line.under_way() > (starts ? 1 : 0)) end_slab(part, sizes);
}

bool watched_launch::is_worth_stopping(const std::array<int64_t, 4>& sums) const {
  const auto idle = static_cast<double>(sums[idle_workers]);
  const auto busy = static_cast<double>(sums[busy_workers]);
  if (idle == 0 || busy == 0 || sums[time_to_save] == 0) return false;
  if (is_restless_) return true;
  const double gain = static_cast<double>(sums[time_to_save]) / busy * idle / (idle + busy);
  // Like devices end an even launch some way apart, and that should move no data.
  const double spent = static_cast<double>(sums[time_spent]) / (idle + busy);
  return deals_ == 1 ? gain > 0.1 * spent + 5e-3 * microseconds
                     : gain > 0.005 * spent + 1e-3 * microseconds;
}

void watched_launch::run(const worker_list& workers, const command& current) {
  const step& planned = *current.planned;
  const geometry& sizes = planned.launch.value().sizes;
  ++deals_;
  costs_.resize(workers.size());
  seconds_.resize(workers.size());
  left_.clear();
  std::deque<watched_part> parts;
  for (std::size_t w = 0; w < workers.size(); ++w) {
    piece_line line(*workers[w], current, w);
    left_.push_back({line.part().empty() ? span{} : line.part().along[dimension_]});
    const int64_t least =
        line.least_groups() * (workers[w]->hardware.info().compute_units > 1 ? 8 : 1);
    parts.push_back({std::move(line), w, least});
  }
  const double seconds_to_move_layer =
      planned.bytes_of_item * static_cast<double>(sizes.items() / sizes.groups(dimension_)) /
      bytes_each_second;
  const int64_t grain = dimension_ == 0 && !sizes.has_local ? row_grain : 1;

  std::array<int64_t, 4> sums{};
  for (bool is_asking = false;;) {
    bool is_busy = false;
    for (watched_part& part : parts) {
      advance(part, sizes);
      is_busy = is_busy || part.is_busy(left_[part.place]);
    }
    if (!is_busy) ranks_.wait();
    ranks_.poll();
    if (is_asking && !ranks_.done()) continue;
    has_stopped_ = is_asking && is_worth_stopping(sums);
    if (has_stopped_ || (is_asking && sums[busy_workers] == 0)) break;

    sums = {};
    for (const watched_part& part : parts) {
      const leftover& left = left_[part.place];
      ++sums[part.is_busy(left) ? busy_workers : idle_workers];
      const double saved =
          left.seconds - seconds_to_move_layer * static_cast<double>(left.groups.size());
      if (left.groups.size() >= 2 * grain)
        sums[time_to_save] +=
            is_restless_ ? 1 : static_cast<int64_t>(std::max(saved, 0.0) * microseconds);
      sums[time_spent] += static_cast<int64_t>(seconds_[part.place] * microseconds);
    }
    ranks_.start_sum(sums);
    is_asking = true;
  }
  for (watched_part& part : parts) {
    while (part.line.under_way() > 0) end_slab(part, sizes);
  }
}

void strip_sampler::run(const worker_list& workers, const command& current) {
  const step& planned = *current.planned;
  const int dimension = std::countr_zero(planned.cut_dimensions);
  std::deque<piece_line> lines;
  for (std::size_t w = 0; w < workers.size(); ++w) {
    piece_line& line = lines.emplace_back(*workers[w], current, w);
    if (line.part().empty()) continue;
    const span all = line.part().along[dimension];
    const int64_t layer = line.part().count() / all.size();
    const int64_t least = std::max<int64_t>(line.least_groups() / layer, 1);
    span left = all;
    for (std::size_t next = 1; !left.empty(); next = std::min(next + 1, strip_bounds.size() - 1)) {
      const int64_t end =
          all.begin + std::llround(strip_bounds.at(next) * static_cast<double>(all.size()));
      const int64_t layers = all.end - end < least ? left.size() : end - left.begin;
      if (layers < std::min(least, left.size())) continue;
      const group_box strip = slab_of(line, dimension, left, layers * layer);
      line.start(strip);
      left.begin = strip.along[dimension].end;
    }
  }
  for (std::size_t w = 0; w < workers.size(); ++w) {
    std::vector<cost_stretch>& shape = shapes[{planned.launch.value().kernel, w}] = {};
    const span part = lines[w].part().along[dimension];
    const auto within = [&](int64_t at) {
      return static_cast<double>(at - part.begin) / static_cast<double>(part.size());
    };
    while (lines[w].under_way() > 0) {
      const timed_piece ended = lines[w].end_oldest();
      const span layers = ended.groups.along[dimension];
      shape.push_back({within(layers.begin), within(layers.end), ended.seconds});
    }
  }
}

} // namespace dcl
