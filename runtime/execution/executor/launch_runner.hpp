// The interface of a feature that chooses the kernels or the pieces in which a launch runs: tiles,
// slices, sampling, verifying, tuning and counting. The executor still moves all the step's data.
#pragma once

#include "runtime/execution/executor/invocation.hpp"

namespace dcl::executor {

class worker;
using worker_list = std::vector<std::unique_ptr<worker>>;

class launch_runner {
public:
  /// A runner may throw this, to end a job that it has no more use for.
  struct has_enough {};

  launch_runner() = default;
  launch_runner(const launch_runner&) = delete;
  launch_runner& operator=(const launch_runner&) = delete;
  virtual ~launch_runner() = default;

  /// Asked of an executor's default runner, for each step that has no runner of its own. That step
  /// may have no launch. `next` may be null.
  [[nodiscard]] virtual bool takes(const planner::step& /*planned*/,
                                   const planner::step* /*next*/) const {
    return true;
  }
  /// Queues every worker's part, or holds it back until `flush`. The step's data is in place, and
  /// no exchange is in flight.
  virtual void run(const worker_list& workers, const invocation& current) = 0;
  /// Queues all that has been held back. It comes before anything else uses the workers.
  virtual void flush() {}
};

} // namespace dcl::executor
