// The instructions by which an address slice follows reals, as far as they come from integers,
// arguments and constants.
#pragma once

#include "compiler/slicing/slice_builder.hpp"

namespace dcl::address_slices {

/// Whether it gives a real, or takes one.
bool involves_reals(const llvm::Value& value);

/// Those of a kernel's instructions that involve reals, and that a slice can follow from their
/// operands on.
std::set<const llvm::Value*> followable_reals(const llvm::Function& kernel);

/// Appends the instructions for one of those, or for a real that is an argument or a constant.
int write_real(const llvm::Value& value, slicing::slice_builder& into);

} // namespace dcl::address_slices
