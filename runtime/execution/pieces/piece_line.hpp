// One worker's part of a launch, run and timed a piece at a time.
#pragma once

#include <deque>

#include "runtime/execution/executor/worker.hpp"
#include "runtime/models/balance/box_cursor.hpp"

namespace dcl::pieces {

struct timed_piece {
  group_box groups;
  double seconds = 0;
  int cell = -1;
  int unit = -1;
};

/// Where a launch gives no local size, rows are cut at multiples of this many work-items.
constexpr int64_t row_grain = 64;

class piece_line {
public:
  /// Both outlive it.
  piece_line(executor::worker& on, const executor::invocation& current, std::size_t local_id);

  [[nodiscard]] const group_box& part() const { return part_; }
  [[nodiscard]] balance::row_grains grains() const;
  /// Fewer would leave some of the device idle.
  [[nodiscard]] int64_t least_groups() const;
  /// That should take so long, by the last piece that has ended.
  [[nodiscard]] int64_t groups_for(double seconds) const;
  /// The layers of the part that begin `left`, with about so many groups.
  [[nodiscard]] group_box slab_of(int dimension, span left, int64_t groups) const;

  void start(const group_box& groups, int cell = -1, int unit = -1);
  [[nodiscard]] std::size_t under_way() const { return started_.size(); }
  void wait_for_oldest() const { started_.front().second.events.back()->synchronize(); }
  /// Waits for it. One that shared the device with other work counts at about the last one's pace.
  timed_piece end_oldest(bool was_disturbed = false);

  /// Of the last piece that has ended, or of an earlier launch's.
  struct pace {
    double items = 0;
    double seconds = 0;
  } latest;

private:
  device::device_context& device_;
  const geometry& sizes_;
  group_box part_;
  /// Null if the part is empty.
  kernels::device_kernel* kernel_ = nullptr;
  std::deque<std::pair<group_box, device::launch_piece>> started_;
};

} // namespace dcl::pieces
