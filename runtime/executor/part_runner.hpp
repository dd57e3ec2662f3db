// Runs the parts of a launch in a way of its own, a piece at a time.
#pragma once

#include "runtime/executor/step_runner.hpp"

namespace dcl {

class worker;

class part_runner {
public:
  part_runner() = default;
  part_runner(const part_runner&) = delete;
  part_runner& operator=(const part_runner&) = delete;
  virtual ~part_runner() = default;

  /// The step's data is in place, and no transfer is under way.
  virtual void run(const std::vector<std::unique_ptr<worker>>& workers, const command& current) = 0;
  /// Returns when all that it was given has been run.
  virtual void flush() {}
  /// Called between portions of long work on the host.
  virtual void rest() {}
};

} // namespace dcl
