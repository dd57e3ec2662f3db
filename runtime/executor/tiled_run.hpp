// Steps that wait until they can be run together, a tile at a time.
#pragma once

#include "runtime/executor/step_runner.hpp"
#include "runtime/executor/worker.hpp"
#include "runtime/planner/tiling.hpp"

namespace dcl {

/// To everything else they are like kernels in a device's queue, except that `flush` must come
/// before any wait for the device.
class tiled_run {
public:
  /// The workers outlive it.
  tiled_run(const std::vector<std::unique_ptr<worker>>& workers, int64_t tile_bytes);

  /// Whether `later` could follow `earlier` in one run.
  static bool can_follow(const step& earlier, const step& later);
  /// Whether there are steps waiting, and this one can follow them.
  [[nodiscard]] bool can_take(const step& planned) const;
  /// The step's data is in place.
  void add(const command& current);
  void flush() {
    if (!steps_.empty()) run();
  }

  /// That the waiting steps would move, untiled.
  [[nodiscard]] double bytes_waiting() const { return bytes_waiting_; }
  /// Those that ran in tiles, with others.
  [[nodiscard]] int64_t launches() const { return launches_; }

private:
  void run();

  const std::vector<std::unique_ptr<worker>>& workers_;
  std::vector<tiler> tilers_;
  std::vector<const step*> steps_;
  /// For each of those. They are never removed, so that a loop allocates nothing.
  std::vector<command> commands_;
  double bytes_waiting_ = 0;
  int64_t launches_ = 0;
};

} // namespace dcl
