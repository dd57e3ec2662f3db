// What Slurm has granted a job, as far as its variables and its cgroup tell. No command of
// Slurm's is needed, since a container has none.
#pragma once

#include <cstdint>

namespace dcl::program {

/// Infinite if it is not known.
double seconds_left_in_allocation();
/// All of the node's, unless less was granted.
std::int64_t memory_of_allocation();

} // namespace dcl::program
