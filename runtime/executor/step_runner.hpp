// What a pipeline hands its steps to: the executor, or a forecast's twin of it.
#pragma once

#include <memory>

#include "runtime/devices/summary.hpp"
#include "runtime/executor/roster.hpp"
#include "runtime/planner/halo_depth.hpp"
#include "runtime/planner/step.hpp"
#include "runtime/regions/source.hpp"
#include "runtime/trace/whereabouts.hpp"

namespace dcl {

class part_runner;

/// A step, and the values that it is run with this time.
struct command {
  std::shared_ptr<const step> planned;
  /// In the order of the parameters: each value's bytes, and each local array's size as a size_t.
  std::vector<std::byte> arguments;
  /// One for each of the step's source reads, task by task.
  std::vector<std::shared_ptr<source>> sources;
  /// If set, it runs the launch's parts in the executor's place.
  part_runner* runner = nullptr;
  /// Of its statement.
  place where{};
  /// The run's launches so far, this one included.
  int64_t launches = 0;

  [[nodiscard]] launch_label label() const { return {launches, where.line}; }
};

/// One thread makes every call.
class step_runner {
public:
  step_runner() = default;
  step_runner(const step_runner&) = delete;
  step_runner& operator=(const step_runner&) = delete;
  virtual ~step_runner() = default;

  [[nodiscard]] virtual const roster& workers() const = 0;

  /// Ids count up from 0, as the planner's do.
  virtual void add_buffer(const type& element, int64_t elements) = 0;
  virtual void add_kernel(const source_description& source, const kernel_description& described,
                          double operations) = 0;

  /// If not, a command's `sources` are left empty.
  [[nodiscard]] virtual bool reads_sources() const { return true; }
  /// Tells of a step some time before it is run.
  virtual void expect(const std::shared_ptr<const step>& coming) = 0;
  /// Queues a step, and waits only where its data forces that. If `next` is given, it must be the
  /// next one run, with no other call between but `expect`: its halos may already be on their way.
  /// Memory is widened for the one and then for the other, which is what lets a forecast be exact.
  virtual void run(const command& current, const std::shared_ptr<const step>& next) = 0;

  /// These wait for the steps so far. `place` is a worker's among the rank's. The bytes are packed,
  /// and last until the next call.
  virtual const std::byte* read(std::size_t place, buffer_id buffer, const region& elements) = 0;
  /// Unlike the others, it may come between a step and the `next` that was promised.
  virtual void read_into(std::byte* to, std::size_t place, buffer_id buffer,
                         const region& elements) = 0;
  virtual void summarise(std::size_t place, buffer_id buffer, const region& elements,
                         summary& into) = 0;
  virtual void release(buffer_id buffer) = 0;

  /// What the planner should use from now on. It changes only in `review_halos`.
  [[nodiscard]] virtual halo_settings halos() const { return {}; }
  /// True on every rank at the same launch. The review must wait until all steps so far have run.
  [[nodiscard]] virtual bool is_review_due() const { return false; }
  virtual void review_halos(int64_t /*launches_planned*/) {}
};

} // namespace dcl
