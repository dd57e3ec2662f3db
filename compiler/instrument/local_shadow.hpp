// The pass that has a kernel note which bytes of local memory it has written, and report a read of
// any other.
#pragma once

#include <optional>

#include "compiler/instrument/reach.hpp"

namespace dcl::instrument {

bool is_shadowed(const reach& site);

/// `sites` are numbered in order. Returns `instrumented_kernel::shadowed_bytes`.
std::optional<std::int64_t> shadow_local_memory(llvm::Function& kernel,
                                                const std::vector<reach>& sites);

} // namespace dcl::instrument
