// A runner that times some launches cell by cell, and compute unit by compute unit.
#pragma once

#include "runtime/execution/executor/device_table.hpp"
#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/execution/kernels/device_kernel.hpp"
#include "runtime/platform/trace/throughput.hpp"

namespace dcl::pieces {

/// It takes a kernel's first launch of each size, and later ones while they stay a small part of
/// the time. Ranks choose for themselves.
class throughput_sampler final : public executor::launch_runner {
public:
  explicit throughput_sampler(const executor::device_table& workers);

  /// Called as a launch is planned. If so, the launch is given to `run`.
  bool wants(const planner::step& planned);
  void run(const executor::worker_list& workers, const executor::invocation& current) override;

  [[nodiscard]] const trace::throughput_counters& counters() const { return counters_; }

private:
  struct schedule {
    trace::instant due = 0;
    int samples = 0;
  };

  [[nodiscard]] trace::map_grid grid_for(const geometry& sizes) const;
  void run_cells(executor::worker& on, const executor::invocation& current, std::size_t local_id);
  bool count_multiprocessors(executor::worker& on, const executor::invocation& current,
                             std::size_t local_id);

  /// A smaller cell would leave a device partly idle, and take longer for each group.
  int64_t least_items_in_cell_ = 64;
  std::map<std::pair<kernel_id, triple>, schedule> schedules_;
  /// By the form that they call. Null if the driver refuses one.
  std::map<const kernels::device_kernel*, std::shared_ptr<kernels::device_kernel>> counting_forms_;
  trace::throughput_counters counters_;
};

} // namespace dcl::pieces
