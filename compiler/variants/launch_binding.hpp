// The pass that gives a flat kernel the hidden parameters of a variant.
#pragma once

#include "dcl/plan/description.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::variants {

/// The kernel that takes this one's place. Its pointers are moved back, and its work-item functions
/// give the whole launch's values, for the lane that `lane_function` names. It is still scalar.
/// If it `has_folds`, it takes one for each pointer, which `fold_accesses` puts to use.
llvm::Function& bind_to_launch(llvm::Function& kernel, const kernel_description& described,
                               int width, bool has_folds);

} // namespace dcl::variants
