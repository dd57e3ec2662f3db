// Interval arithmetic that proves that indices stay inside their targets, without visiting them.
#pragma once

#include <functional>

#include "runtime/planning/clauses/launch_facts.hpp"

namespace dcl::clauses {

/// No value is below `least` or above `most`.
struct value_bounds {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;
};

/// False only if no index that depends on a buffer is below `least` or past its extent.
/// `elements_of` bounds the values in a parameter's buffer, and is called only for those that
/// matter.
bool may_stray(const launch_facts& launch, const access& touched, int64_t least,
               const std::function<value_bounds(int parameter)>& elements_of);

/// For an access with one flat range. It heeds no conditions, and is far quicker than a footprint.
value_bounds flat_bounds_of(const launch_facts& launch, const access& touched);

} // namespace dcl::clauses
