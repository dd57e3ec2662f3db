// The pass that adds to a kernel the calls that `instrumented_kernel` describes.
#pragma once

#include <optional>

#include "compiler/instrument/reach.hpp"

namespace dcl::instrument {

/// Whether it is one of a kernel's global or constant pointers.
bool is_buffer(const llvm::Value& object);

/// Empty for a `local` pointer, whose size only the launch knows.
std::optional<std::uint64_t> bytes_of_array(const llvm::Value& array);

/// Whether a store's bytes are at hand before it is made.
bool shows_value(const accesses::memory_access& store);

/// An access that is refused is not made, and gives zero. `sites` are numbered in order.
void add_guards(llvm::Function& kernel, const std::vector<reach>& sites);

} // namespace dcl::instrument
