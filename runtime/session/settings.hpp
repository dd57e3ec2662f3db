// What the user chose for one run.
#pragma once

#include <string>
#include <vector>

#include "runtime/executor/executor.hpp"

namespace dcl {

struct job_settings {
  /// Each is NAME=VALUE.
  std::vector<std::string> parameters;
  std::vector<std::string> inputs;
  std::string output;
  /// Other files of the job, which the output must not replace.
  std::vector<std::string> other_files;
  device_choice devices = device_choice::automatic;
  bool fixed_plan = false;
  bool strict = false;
  executor_settings tuning;
};

/// Hears how a run goes. The first rank's is the one that should speak.
class observer {
public:
  observer() = default;
  observer(const observer&) = delete;
  observer& operator=(const observer&) = delete;
  virtual ~observer() = default;

  /// Called as each launch is queued. `fraction` is of the outermost `for`, or negative outside
  /// one.
  virtual void progress(double fraction) = 0;
  /// A line of `print`.
  virtual void print(const std::string& line) = 0;
  /// One or more whole lines.
  virtual void warn(const std::string& text) = 0;
};

} // namespace dcl
