#include "runtime/execution/pieces/watched_launch.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/execution/pieces/piece_line.hpp"

namespace dcl::pieces {
namespace {

constexpr double microseconds = 1e6;

enum sum : std::uint8_t { idle_workers, busy_workers, time_to_save, time_spent };

} // namespace

struct watched_launch::watched_part {
  piece_line line;
  std::size_t local_id;
  /// A slab ends with the device partly idle, for longest where it has many units.
  int64_t least_groups;

  [[nodiscard]] bool is_busy(const balance::leftover& left) const {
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
  const balance::cost_stretch cost{static_cast<double>(layers.begin) / extent,
                                   static_cast<double>(layers.end) / extent, ended.seconds};
  seconds_[part.local_id] += ended.seconds;
  std::vector<balance::cost_stretch>& costs = costs_[part.local_id];
  if (!costs.empty() && costs.back().end == cost.begin &&
      costs.back().seconds < seconds_[part.local_id] / 16) {
    costs.back() = {costs.back().begin, cost.end, costs.back().seconds + cost.seconds};
  } else {
    costs.push_back(cost);
  }
  // The geometric mean of the last pace and that of the stretch before it is steadier than either.
  const balance::cost_stretch& lately = costs.back();
  const double pace = std::sqrt(cost.seconds / (cost.end - cost.begin) * lately.seconds /
                                (lately.end - lately.begin));
  balance::leftover& left = left_[part.local_id];
  left.seconds = pace * static_cast<double>(left.groups.size()) / extent;
}

void watched_launch::advance(watched_part& part, const geometry& sizes) {
  span& left = left_[part.local_id].groups;
  const bool starts = !left.empty();
  if (starts) {
    const double seconds = always_moves_ ? 0 : std::max(seconds_[part.local_id] / 128, 1e-3);
    const int64_t least = always_moves_ ? part.line.part().count() / 8 : part.least_groups;
    const group_box slab =
        part.line.slab_of(dimension_, left, std::max(part.line.groups_for(seconds), least));
    part.line.start(slab);
    left.begin = slab.along[dimension_].end;
  }
  if (part.line.under_way() > (starts ? 1 : 0)) end_slab(part, sizes);
}

bool watched_launch::is_worth_stopping(const std::array<int64_t, 4>& sums) const {
  const auto idle = static_cast<double>(sums[idle_workers]);
  const auto busy = static_cast<double>(sums[busy_workers]);
  if (idle == 0 || busy == 0 || sums[time_to_save] == 0) return false;
  if (always_moves_) return true;
  const double gain = static_cast<double>(sums[time_to_save]) / busy * idle / (idle + busy);
  // Like devices end an even launch some way apart, and that should move no data.
  const double spent = static_cast<double>(sums[time_spent]) / (idle + busy);
  return deals_ == 1 ? gain > 0.1 * spent + 5e-3 * microseconds
                     : gain > 0.005 * spent + 1e-3 * microseconds;
}

void watched_launch::run(const executor::worker_list& workers,
                         const executor::invocation& current) {
  const planner::step& planned = *current.planned;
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
        line.least_groups() * (workers[w]->device.info().compute_units > 1 ? 8 : 1);
    parts.push_back({std::move(line), w, least});
  }
  const double seconds_to_move_layer = planned.bytes_of_item * static_cast<double>(sizes.items()) /
                                       static_cast<double>(sizes.groups(dimension_)) /
                                       balance::bytes_moved_each_second;
  const int64_t grain = dimension_ == 0 && !sizes.has_local ? row_grain : 1;

  std::array<int64_t, 4> sums{};
  for (std::span<const int64_t> totals;;) {
    bool is_busy = false;
    for (watched_part& part : parts) {
      advance(part, sizes);
      is_busy = is_busy || part.is_busy(left_[part.local_id]);
    }
    if (!is_busy) ranks_.wait();
    ranks_.poll();
    if (!totals.empty()) {
      if (!ranks_.done()) continue;
      std::ranges::copy(totals, sums.begin());
      has_stopped_ = is_worth_stopping(sums);
      if (has_stopped_ || sums[busy_workers] == 0) break;
    }

    sums = {};
    for (const watched_part& part : parts) {
      const balance::leftover& left = left_[part.local_id];
      ++sums[part.is_busy(left) ? busy_workers : idle_workers];
      const double saved =
          left.seconds - seconds_to_move_layer * static_cast<double>(left.groups.size());
      if (left.groups.size() >= 2 * grain)
        sums[time_to_save] +=
            always_moves_ ? 1 : static_cast<int64_t>(std::max(saved, 0.0) * microseconds);
      sums[time_spent] += static_cast<int64_t>(seconds_[part.local_id] * microseconds);
    }
    totals = ranks_.start_sum(sums);
  }
  for (watched_part& part : parts) {
    while (part.line.under_way() > 0) end_slab(part, sizes);
  }
}

} // namespace dcl::pieces
