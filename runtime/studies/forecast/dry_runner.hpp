// The executor's twin: it holds no data and runs nothing, and sizes memory in the same way.
#pragma once

#include <unordered_set>

#include "runtime/execution/executor/step_runner.hpp"
#include "runtime/planning/planner/storage_sizing.hpp"
#include "runtime/run/pipeline/peers.hpp"
#include "runtime/studies/forecast/dry_job.hpp"
#include "runtime/studies/forecast/known_values.hpp"

namespace dcl::forecast {

/// Each rank that is planned is a worker of this one process.
class dry_runner final : public executor::step_runner, public pipeline::peers {
public:
  explicit dry_runner(const dry_job& played);

  /// Hears of each step as it is planned.
  std::function<void(const std::shared_ptr<const planner::step>&)> on_step;
  /// Hears of each read of an index buffer.
  std::function<void(buffer_id)> on_indices;
  known_values values;

  /// Thrown where every rank needs every other's lists, and only some are planned.
  struct needs_all_ranks {};
  /// For lowering any one task as a rank's. Collective calls count as their messages.
  [[nodiscard]] const commands::target& target() const { return target_; }
  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] int64_t peak_bytes(std::size_t local_id) const {
    return memory_[local_id].peak_bytes();
  }

  [[nodiscard]] const executor::device_table& workers() const override { return devices_; }
  void add_buffer(const type& element, int64_t elements) override;
  void add_kernel(const source_description& /*source*/, const kernel_description& /*described*/,
                  double operations) override {
    target_.operations.push_back(operations);
  }
  [[nodiscard]] bool reads_sources() const override { return false; }
  void expect(const std::shared_ptr<const planner::step>& coming) override;
  [[nodiscard]] bool may_shed(const planner::step& current) const override;
  void shed(std::span<const planner::step* const> coming) override;
  void run(const executor::invocation& current, const planner::step* next) override;
  const std::byte* read(std::size_t local_id, buffer_id buffer,
                        const regions::region& elements) override;
  void read_into(std::byte* to, std::size_t local_id, buffer_id buffer,
                 const regions::region& elements) override;
  void reduce(std::size_t local_id, buffer_id buffer, const regions::region& elements,
              device::partial_reduction& into) override;
  void release(buffer_id buffer) override;

  [[nodiscard]] bool reaches_others() const override { return false; }
  pipeline::inspection_message deliver(const pipeline::inspection_message& sent) override;
  pipeline::inspection_message publish(const pipeline::inspection_message& sent) override;
  void combine(device::partial_reduction& /*own*/) override {}

private:
  void hold(const planner::step& needed);

  const dry_job& played_;
  executor::device_table devices_;
  std::vector<planner::storage_sizing> memory_;
  commands::target target_;
  /// Steps that need no second look, so that a replay costs the same for any team.
  std::unordered_set<std::uint64_t> expected_;
  std::unordered_set<std::uint64_t> held_;
  bool fits_ = true;
};

} // namespace dcl::forecast
