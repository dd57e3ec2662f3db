// The choice of the few places at which a whole group must wait, so that each access to local
// memory comes after its partners.
#pragma once

#include "compiler/lock_step/unordered_accesses.hpp"

namespace dcl::lock_step {

/// The instructions before which to wait. They serve a group that goes through the blocks
/// `in_loop_order`, all waiting at each sync point, and at both ends of a loop that holds one. The
/// kernel's loops are in their normal form.
std::vector<llvm::Instruction*> phase_ends(llvm::Function& kernel,
                                           const std::vector<unordered_access>& accesses,
                                           sync_point_test is_sync_point);

} // namespace dcl::lock_step
