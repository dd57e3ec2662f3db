// The pass that gives a variant the guards which core/guarded_kernels.hpp describes.
#pragma once

#include <llvm/IR/Function.h>

#include "dcl/plan/description.hpp"

namespace dcl::variants {

/// `kernel` has the hidden parameters of guards, and is not yet bound to a launch. Returns the
/// OpenCL C that it needs before it. Throws input_error if an access cannot be guarded.
///
/// These guards may branch, since a variant fuses only the products that its source lets it.
std::string guard_accesses(llvm::Function& kernel, const kernel_description& described);

} // namespace dcl::variants
