// The stages in which `dcl verify` checks one launch.
#pragma once

#include "runtime/studies/verify/findings.hpp"

namespace dcl::verify {

/// What is kept of a kernel from one launch to the next.
struct kernel_history {
  int64_t launches = 0;
  int64_t checked = 0;
  int64_t suspected = 0;
  /// With the place of the pointer whose buffer was kept apart.
  std::set<std::pair<std::size_t, stripes>> rehearsed{};
};

struct check_result {
  /// Whether other values in its buffers could not make a fault, given the same accesses.
  bool is_settled = false;
  /// Whether an access was refused.
  bool has_strayed = false;
};

check_result check_launch(checking_program& program, const executor::invocation& current,
                          executor::worker& on, shadows& memory, kernel_history& history,
                          findings& found);

} // namespace dcl::verify
