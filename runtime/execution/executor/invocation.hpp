// A step, and the values that it is run with this time.
#pragma once

#include "runtime/planning/planner/step.hpp"
#include "runtime/planning/regions/value_source.hpp"
#include "runtime/platform/trace/whereabouts.hpp"

namespace dcl::executor {

class launch_runner;

struct invocation {
  std::shared_ptr<const planner::step> planned;
  /// In the order of the parameters: each value's bytes, and each local array's size as a size_t.
  std::vector<std::byte> arguments;
  /// One for each of the step's source reads, task by task.
  std::vector<std::shared_ptr<regions::value_source>> sources;
  /// If set, it runs the step's launch.
  launch_runner* runner = nullptr;
  /// Of its statement.
  spec_location where{};
  /// The run's launches so far, this one included.
  int64_t launches = 0;

  [[nodiscard]] trace::launch_label label() const { return {launches, where.line}; }
};

} // namespace dcl::executor
