// The slicer, which writes a kernel's `local_slice` for the runtime to follow.
#pragma once

#include "compiler/lock_step/unordered_accesses.hpp"

namespace dcl::lock_step {

/// Gives its archive. The kernel's loops and switches are put in a normal form first.
std::string local_slice_of(llvm::Function& kernel, const std::vector<unordered_access>& accesses,
                           sync_point_test is_sync_point);

} // namespace dcl::lock_step
