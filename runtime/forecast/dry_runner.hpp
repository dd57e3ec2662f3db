// The executor's twin: it holds no data and runs nothing, and sizes memory in the same way.
#pragma once

#include <unordered_set>

#include "runtime/executor/step_runner.hpp"
#include "runtime/forecast/dry_job.hpp"
#include "runtime/forecast/known_values.hpp"
#include "runtime/planner/storage_sizing.hpp"
#include "runtime/session/letters.hpp"

namespace dcl {

/// Each rank that is planned is a worker of this one process.
class dry_runner final : public step_runner, public post {
public:
  explicit dry_runner(const dry_job& played);

  /// Hears of each step as it is planned.
  std::function<void(const std::shared_ptr<const step>&)> on_step;
  /// Hears of each read of an index buffer.
  std::function<void(buffer_id)> on_indices;
  known_values values;

  /// Thrown where every rank needs every other's lists, and only some are planned.
  struct needs_all_ranks {};
  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] int64_t peak_bytes(std::size_t place) const { return memory_[place].peak_bytes(); }

  [[nodiscard]] const roster& workers() const override { return roster_; }
  void add_buffer(const type& element, int64_t elements) override;
  void add_kernel(const source_description& /*source*/, const kernel_description& /*described*/,
                  double /*operations*/) override {}
  [[nodiscard]] bool reads_sources() const override { return false; }
  void expect(const std::shared_ptr<const step>& coming) override;
  void run(const command& current, const std::shared_ptr<const step>& next) override;
  const std::byte* read(std::size_t place, buffer_id buffer, const region& elements) override;
  void read_into(std::byte* to, std::size_t place, buffer_id buffer,
                 const region& elements) override;
  void summarise(std::size_t place, buffer_id buffer, const region& elements,
                 summary& into) override;
  void release(buffer_id buffer) override;

  [[nodiscard]] bool reaches_others() const override { return false; }
  mail deliver(const mail& sent) override;
  mail publish(const mail& sent) override;

private:
  void hold(const step& needed);

  const dry_job& played_;
  roster roster_;
  std::vector<storage_sizing> memory_;
  std::vector<std::size_t> element_bytes_;
  /// Steps that need no second look, so that a replay costs the same for any team.
  std::unordered_set<std::uint64_t> expected_;
  std::unordered_set<std::uint64_t> held_;
  bool fits_ = true;
};

} // namespace dcl
