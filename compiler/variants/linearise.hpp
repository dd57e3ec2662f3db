// The pass that rewrites a kernel's body, so that one work-item does the work of several.
#pragma once

#include "compiler/variants/divergence.hpp"
#include "compiler/variants/lane_library.hpp"

namespace dcl::variants {

/// A branch on which the lanes agree stays a branch. Where they part, each side runs in turn under
/// its mask, and is skipped if no lane takes it. Phis become variables in memory. The kernel's last
/// parameter is the launch. `known` is of no use afterwards. Throws input_error.
void linearise(llvm::Function& kernel, const divergence& known, lane_library& library, int width);

} // namespace dcl::variants
