// Work sharing within a launch, which divides what is left of a launch that some workers have
// finished their parts of.
#pragma once

#include "runtime/planning/planner/cut.hpp"

namespace dcl::balance {

/// Of one worker's part, along the dimension that is cut.
struct leftover {
  span groups;
  /// That it would take that worker.
  double seconds = 0;
};

/// `left` is by worker. Each that has groups left keeps the first of them, and those that have none
/// take from those that would be busy longest. Slabs are cut at multiples of `grain` from their
/// start.
std::vector<planner::cut::slab> redeal(const std::vector<leftover>& left, int64_t grain);

/// Each keeps its own.
std::vector<planner::cut::slab> as_they_are(const std::vector<leftover>& left);

} // namespace dcl::balance
