// What a pipeline hands its steps to: the executor, or a forecast's twin of it.
#pragma once

#include <memory>

#include "runtime/execution/device/partial_reduction.hpp"
#include "runtime/execution/executor/device_table.hpp"
#include "runtime/execution/executor/invocation.hpp"

namespace dcl::executor {

/// One thread makes every call.
class step_runner {
public:
  step_runner() = default;
  step_runner(const step_runner&) = delete;
  step_runner& operator=(const step_runner&) = delete;
  virtual ~step_runner() = default;

  [[nodiscard]] virtual const device_table& workers() const = 0;

  /// Ids count up from 0, as the planner's do.
  virtual void add_buffer(const type& element, int64_t elements) = 0;
  virtual void add_kernel(const source_description& source, const kernel_description& described,
                          double operations) = 0;

  /// If not, an invocation's `sources` are left empty.
  [[nodiscard]] virtual bool reads_sources() const { return true; }
  /// Tells of a step some time before it is run.
  virtual void expect(const std::shared_ptr<const planner::step>& coming) = 0;
  /// Whether `shed` should be called before the step is run.
  [[nodiscard]] virtual bool may_shed(const planner::step& current) const = 0;
  /// Frees the memory of elements that are out of date, and that no step in line will use. `coming`
  /// are all those steps, and the first of them is run next.
  virtual void shed(std::span<const planner::step* const> coming) = 0;
  /// Queues a step, and waits only where its data forces that. If `next` is given, it must be the
  /// next one run, with no call between but `expect` and `shed`: its halos may already be on their
  /// way. Memory is widened for the one and then for the other, which is what lets a forecast be
  /// exact.
  virtual void run(const invocation& current, const planner::step* next) = 0;

  /// Throws run_error if a step so far has broken its meta-function's promises. Every rank calls
  /// this before a value is printed, stored or saved, and none goes on to that alone.
  virtual void check_promises() {}

  /// These wait for the steps so far. The bytes are packed,
  /// and last until the next call.
  virtual const std::byte* read(std::size_t local_id, buffer_id buffer,
                                const regions::region& elements) = 0;
  /// Unlike the others, it may come between a step and the `next` that was promised.
  virtual void read_into(std::byte* to, std::size_t local_id, buffer_id buffer,
                         const regions::region& elements) = 0;
  virtual void reduce(std::size_t local_id, buffer_id buffer, const regions::region& elements,
                      device::partial_reduction& into) = 0;
  virtual void release(buffer_id buffer) = 0;
};

} // namespace dcl::executor
