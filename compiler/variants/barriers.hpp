// A check that keeps a variant clear of a fault of PoCL 3.1's. It goes wrong where work-items part
// between a barrier and the end of a condition round it, and masks make them part at every access.
#pragma once

#include "compiler/variants/divergence.hpp"

namespace dcl::variants {

/// Throws input_error unless each barrier is reached in every pass of the loops round it.
void check_barriers(const divergence& known);

/// In a kernel that has barriers, PoCL adds its own to each inner loop that all work-items run
/// alike. That is slow as well, so such loops are made to seem to differ.
void hide_inner_loops(llvm::Function& kernel);

} // namespace dcl::variants
