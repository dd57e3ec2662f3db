// The part of the counting pass that adds to a kernel the calls that `counting_kernel` describes,
// all but the first.
#pragma once

#include "dcl/plan/counting.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::counting {

/// It lists the blocks and the sites in `made`. Throws input_error.
void add_hooks(llvm::Function& kernel, counting_kernel& made);

} // namespace dcl::counting
