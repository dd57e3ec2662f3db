// The check that finds, before the run, two statements whose datasets one output cannot hold.
#pragma once

#include "dsl/checked.hpp"

namespace dcl::dsl {

struct output_clash {
  /// Of the later statement.
  spec_location where;
  std::string message;
  /// True if the parameters keep one of the two from running, or give them one shape. It uses only
  /// names from outside all blocks.
  checked::term is_avoided;
};

/// Such as `append u` with `store u`, or "a" with "a/b". A condition on anything but parameters is
/// taken to hold at some time, and to fail at another. Names that only the run can tell apart are
/// left to it.
std::vector<output_clash> output_clashes(const checked::spec& spec);

} // namespace dcl::dsl
