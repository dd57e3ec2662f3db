// What one rank measured.
#pragma once

#include "runtime/executor/executor.hpp"

namespace dcl {

struct run_figures {
  double seconds = 0;
  int64_t launches = 0;
  /// The others were replayed.
  int64_t launches_planned = 0;
  executor::figures own;
  std::vector<std::string> device_names{};
  /// Empty if the spec stores nothing.
  std::string output{};
};

} // namespace dcl
