// The second interpreter of an address slice, for addresses that differ from item to item with no
// pattern. It takes some hundreds of work-items through each instruction together, with plain
// numbers, and so needs only nanoseconds for each. It alone follows values through local memory.
//
// A branch on an unknown value is taken both ways, and what differs where the two meet is unknown.
#pragma once

#include "runtime/planning/slices/slice_walk.hpp"

namespace dcl::slices {

/// The request `has_indices`, and its work counts an instruction once for each work-item. Nothing
/// is known if an unknown value ends a loop.
walk_result walk_items(const walk_request& asked, const group_box& groups);

} // namespace dcl::slices
