#include "runtime/execution/pieces/piece_line.hpp"

#include "runtime/execution/executor/launching.hpp"

namespace dcl::pieces {

piece_line::piece_line(executor::worker& on, const executor::invocation& current,
                       std::size_t local_id)
    : device_(on.device),
      sizes_(current.planned->launch.value().sizes),
      part_(current.planned->tasks[local_id].part) {
  if (!part_.empty()) kernel_ = &kernel_for(on, current, current.planned->is_divisible);
}

/// A CPU's driver compiles anew for each shape of group, so pieces of a row have one of two.
balance::row_grains piece_line::grains() const {
  if (sizes_.has_local) return {};
  constexpr int64_t coarse = 4096;
  const backend::device_info& on = device_.info();
  return {row_grain, coarse,
          on.can.has_warps || on.compute_units == 1 ? coarse : 4 * coarse * on.compute_units};
}

int64_t piece_line::least_groups() const {
  const backend::device_info& on = device_.info();
  constexpr int64_t items_for_multiprocessor = 1024;
  if (on.can.has_warps)
    return on.compute_units *
           std::max<int64_t>(items_for_multiprocessor / sizes_.items_in_group(), 1);
  return (on.compute_units == 1 ? 1 : 4 * on.compute_units) * grains().fine;
}

int64_t piece_line::groups_for(double seconds) const {
  // Cheap groups say little of the next ones.
  constexpr double most_growth = 4;
  const double items =
      latest.items * std::min(seconds / std::max(latest.seconds, 1e-9), most_growth);
  return std::max(least_groups(),
                  static_cast<int64_t>(std::min(items, 0x1p60)) / sizes_.items_in_group());
}

group_box piece_line::slab_of(int dimension, span left, int64_t groups) const {
  group_box slab = part_;
  const int64_t layers =
      std::max<int64_t>(groups / (slab.count() / slab.along[dimension].size()), 1);
  slab.along[dimension] = {left.begin,
                           left.begin + (dimension == 0 ? grains().take(layers, left.size())
                                                        : std::min(layers, left.size()))};
  return slab;
}

void piece_line::start(const group_box& groups, int cell, int unit) {
  const int64_t row = groups.along[0].size();
  const bool is_fine = row < part_.along[0].size() && row < grains().least_coarse;
  device_.piece = &started_.emplace_back(groups, device::launch_piece{{}, cell, unit}).second;
  kernel_->run(sizes_, groups,
               is_fine && device_.can().compiles_for_each_shape ? row_grain : INT64_MAX);
  device_.piece = nullptr;
}

timed_piece piece_line::end_oldest(bool was_disturbed) {
  const auto& [groups, piece] = started_.front();
  timed_piece ended{groups, piece.seconds(), piece.cell, piece.unit};
  started_.pop_front();
  const auto items = static_cast<double>(ended.groups.count() * sizes_.items_in_group());
  if (was_disturbed && latest.items > 0)
    ended.seconds = std::min(ended.seconds, 1.1 * items * latest.seconds / latest.items);
  // The short piece at a row's end must not make the next ones start small again.
  const double kept = std::max(items, latest.items / 2);
  latest = {kept, kept * ended.seconds / items};
  return ended;
}

} // namespace dcl::pieces
