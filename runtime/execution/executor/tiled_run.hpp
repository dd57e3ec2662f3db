// Temporal blocking: holds steps back, and runs them together, a cache-sized tile at a time.
#pragma once

#include "runtime/execution/executor/worker.hpp"
#include "runtime/planning/planner/tile_tuner.hpp"
#include "runtime/planning/planner/tiling.hpp"

namespace dcl::executor {

class tiled_run final : public launch_runner {
public:
  /// The workers outlive it. With `tunes`, the size is only the first that is tried.
  tiled_run(const worker_list& workers, int64_t tile_bytes, bool tunes);

  /// One exchange serves a whole run of steps, so nothing would be gained by hiding it.
  [[nodiscard]] bool takes(const planner::step& planned, const planner::step* next) const override;
  void run(const worker_list& workers, const invocation& current) override;
  void flush() override;

  /// That the waiting steps would move, untiled.
  [[nodiscard]] double bytes_waiting() const { return bytes_waiting_; }
  /// Those that ran in tiles, with others.
  [[nodiscard]] int64_t launches() const { return launches_; }

private:
  /// Whether there are steps waiting, and this one can follow them.
  [[nodiscard]] bool can_join(const planner::step& planned) const;

  /// Null if the size is not tuned.
  planner::tile_tuner* tuner_for_steps();
  void queue_steps(int64_t tile_bytes);

  const worker_list& workers_;
  int64_t tile_bytes_;
  bool tunes_;
  /// By the kernels of a run's steps, and the class of their size.
  std::map<std::pair<std::vector<kernel_id>, int>, planner::tile_tuner> tuners_;
  std::vector<planner::tiler> tilers_;
  std::vector<const planner::step*> steps_;
  /// For each of those. They are never removed, so that a loop allocates nothing.
  std::vector<invocation> waiting_;
  double bytes_waiting_ = 0;
  int64_t launches_ = 0;
};

} // namespace dcl::executor
