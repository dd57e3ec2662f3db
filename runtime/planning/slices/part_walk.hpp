// The choice between a slice's two interpreters, for a part whose indices have been read.
#pragma once

#include "runtime/planning/slices/slice_walk.hpp"

namespace dcl::slices {

/// It starts with the one that a sample of the groups shows to be quicker, and tries the other for
/// what that leaves unknown. The request's `most_work` is that of `walk_items`.
walk_result walk_part(walk_request asked, const group_box& groups);

} // namespace dcl::slices
