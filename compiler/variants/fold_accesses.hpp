// The pass that lets a variant reach buffers that are stored compactly, as core/folded_kernels.hpp
// describes.
#pragma once

#include <llvm/IR/Function.h>

#include "core/folded_kernels.hpp"
#include "dcl/plan/description.hpp"

namespace dcl::variants {

/// Moves each access to where its element lies. `bound` has been bound to a launch with folds.
/// Returns the pointers whose accesses could all be moved.
pointer_set fold_accesses(llvm::Function& bound, const kernel_description& described);

/// The OpenCL C that such a kernel needs before it.
std::string folding_prelude(pointer_set foldable);

} // namespace dcl::variants
