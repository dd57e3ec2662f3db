// The OpenCL C that tests whether a work-group declares an element.
#pragma once

#include "runtime/studies/verify/checked_launch.hpp"

namespace dcl::verify {

struct cover_code {
  /// For pointer N, `dcl_verify_own_N` asks the work-item's own clauses, which nearly always
  /// answers, and `dcl_verify_group_N` those of its whole group. Each takes the state, an element
  /// and a `mode_set`, and gives the set of one mode that covers the element, or 0.
  std::string text;
  /// The loops that cannot be solved, each of which searches outwards from its last success.
  int cursors = 0;
};

cover_code cover_code_of(const checked_kernel& kernel, const std::string& inlining);

} // namespace dcl::verify
