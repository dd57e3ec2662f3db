// The pass that gives a flat kernel the hidden parameters of a variant.
#pragma once

#include "dcl/plan/description.hpp"

namespace llvm {
class Argument;
class Function;
} // namespace llvm

namespace dcl::variants {

/// What a variant does to its addresses, beyond moving its pointers back.
enum class addressing : std::uint8_t { plain, folded, guarded };

/// The kernel that takes this one's place, with the parameters that such a variant takes.
llvm::Function& with_hidden_parameters(llvm::Function& kernel, const kernel_description& described,
                                       addressing kind);

/// That kernel's `ulong16`.
llvm::Argument& launch_of(llvm::Function& kernel);

/// Moves that kernel's pointers back, and has its work-item functions give the whole launch's
/// values, for the lane that `lane_function` names. It is still scalar.
void bind_to_launch(llvm::Function& kernel, const kernel_description& described, int width);

} // namespace dcl::variants
