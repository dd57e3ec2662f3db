// An interpreter that follows a kernel's local slice for the warps of one work-group, to see
// whether their lanes talk through local memory with no barrier.
//
// At first a value that depends on data or on the group's id is unknown, and a branch on it is
// taken both ways. A long loop is followed until what is known of its variables no longer changes.
// What that settles holds for every group and any data. A pair of accesses that it leaves in doubt
// is tried on a few groups with made-up data, and is cleared only if it runs there and stays apart.
#pragma once

#include <functional>
#include <optional>

#include "core/local_slice.hpp"
#include "runtime/planning/clauses/launch_facts.hpp"

namespace dcl::warps {

/// Gives the value of an `argument`, a `group_count` or a `global_offset`, or leaves it unknown.
using launch_values = std::function<std::optional<std::uint64_t>(const slice_instruction&)>;

bool lanes_may_talk(const local_slice& slice, const triple& local_size, const launch_values& given);
/// Whatever the launch's values and the data.
bool lanes_never_talk(const local_slice& slice, const triple& local_size);

} // namespace dcl::warps
