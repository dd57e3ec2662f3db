// Lets a layer above the executor run a lone worker's launches in its own way.
#pragma once

#include "runtime/executor/step_runner.hpp"

namespace dcl {

class worker;

class launch_checker {
public:
  /// It may throw this from a step, to end a job that it has no more use for.
  struct has_enough {};

  launch_checker() = default;
  launch_checker(const launch_checker&) = delete;
  launch_checker& operator=(const launch_checker&) = delete;
  virtual ~launch_checker() = default;

  /// Hears of every step, once its buffers are ready. Returns whether it has run the step's launch.
  virtual bool takes(worker& on, const command& current) = 0;
};

} // namespace dcl
