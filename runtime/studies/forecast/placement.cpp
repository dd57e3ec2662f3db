#include "runtime/studies/forecast/placement.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <set>

namespace dcl::forecast {

placement::placement(const std::optional<machine>& on, int ranks, nodes_used nodes)
    : on_(on ? &*on : nullptr),
      ranks_(ranks),
      per_node_(on && (on->between_nodes || nodes == nodes_used::as_needed)
                    ? std::min(ranks, on->ranks_per_node)
                    : ranks) {}

planner::memory_limits placement::limits_of(int rank) const {
  if (on_ == nullptr) return {INT64_MAX, INT64_MAX};
  const machine::device_figures& device = on_->device;
  const int sharers = (ranks_on(node_of(rank)) + device.per_node - 1) / device.per_node;
  return {device.largest_buffer_bytes, device.memory_bytes / sharers};
}

double placement::share() const {
  if (on_ == nullptr) return 1;
  const machine::device_figures& device = on_->device;
  const int sharers = (per_node_ + device.per_node - 1) / device.per_node;
  if (device.is_gpu || sharers >= device.compute_units) return 1.0 / sharers;
  const int units =
      std::min(device.compute_units / sharers, device.units_per_rank.value_or(INT_MAX));
  return static_cast<double>(units) / device.compute_units;
}

/// A core is quickest while the others are idle, and is taken to slow evenly as they get busy.
double placement::speed() const {
  if (on_ == nullptr) return 1;
  const machine::device_figures& device = on_->device;
  const double units = device.compute_units;
  if (!device.operations_per_second || !device.unit_operations_per_second || units == 1)
    return share();
  const double busy_units = std::min(units, share() * units * per_node_ / device.per_node);
  const double alone = *device.unit_operations_per_second * units / *device.operations_per_second;
  return share() *
         std::lerp(std::max(alone, 1.0), 1.0, std::max(busy_units - 1, 0.0) / (units - 1));
}

rank_sample::rank_sample(const placement& placed, bool all) : total_(placed.ranks()) {
  constexpr int few = 16;
  if (all || total_ <= few) {
    ranks_.resize(total_);
    std::iota(ranks_.begin(), ranks_.end(), 0);
  } else {
    // Halves and quarters would fall on the edges of a grid of parts.
    const int node = placed.nodes() * 3 / 7;
    const int first = node * placed.ranks_per_node();
    const int count = placed.ranks_on(node);
    const std::set chosen{0,          1,     total_ * 2 / 7,    total_ * 5 / 7,   total_ - 2,
                          total_ - 1, first, first + count / 2, first + count - 1};
    ranks_.assign(chosen.begin(), chosen.end());
  }
  weights_.resize(ranks_.size());
  for (int rank = 0; rank < total_; ++rank) ++weights_[stand_in_for(rank)];
}

std::size_t rank_sample::stand_in_for(int rank) const {
  const std::size_t above = std::ranges::lower_bound(ranks_, rank) - ranks_.begin();
  return ranks_[above] == rank || ranks_[above] - rank < rank - ranks_[above - 1] ? above
                                                                                  : above - 1;
}

} // namespace dcl::forecast
