// The pass that lays a kernel out as a row of *phases*, with a barrier after each that the whole
// group reaches, whatever its branches do.
//
// A phase is the code between two sync points, in the order of the kernel's blocks. Each work-item
// knows the block at which it goes on, and idles through the phases before that. A loop with a sync
// point repeats its phases until no work-item is left in it. So the group runs in lock step from
// one sync point to the next, at little more than the cost of its barriers.
#pragma once

#include "compiler/ptx/lifted.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::ptx {

/// Each sync point must only keep a warp in step, or be a barrier that all reach together but for
/// those that have left for good. No warp may wait in a loop for another.
bool can_meet_in_phases(llvm::Function& kernel, const lifted_kernel& lifted);

void meet_in_phases(llvm::Function& kernel, const lifted_kernel& lifted);

} // namespace dcl::ptx
