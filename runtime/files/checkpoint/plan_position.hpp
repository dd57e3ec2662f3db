// Where a plan is between two passes of a loop, and what its variables hold.
#pragma once

#include <string>
#include <vector>

#include "dcl/plan/slices.hpp"

namespace dcl::checkpoint {

struct plan_position {
  struct open_loop {
    int number = 0;
    /// Empty for a `while`.
    std::optional<range> values;
    /// The passes that have ended.
    std::int64_t done = 0;
  };
  struct variable {
    /// One that hides another has a suffix, such as "#2".
    std::string name;
    /// One, unless it is a table.
    std::vector<number> values;
  };

  /// Outermost first. The last is about to decide whether to make another pass.
  std::vector<open_loop> loops;
  std::vector<variable> variables;
  /// Whether that loop has made all its passes, and has a bound that can be raised.
  bool is_exit = false;
};

} // namespace dcl::checkpoint
