// The analysis that finds the accesses to local memory through which lanes could talk with no
// barrier between.
#pragma once

#include "compiler/accesses/memory_access.hpp"
#include "core/local_slice.hpp"

namespace dcl::lock_step {

/// The metadata of an access in translated CUDA, whose shared variables all lie in one array. Equal
/// nodes stand for one variable.
constexpr const char* variable_key = "dcl.variable";

/// Whether an instruction orders the accesses of a warp's lanes.
using sync_point_test = bool (*)(const llvm::Instruction&);

struct unordered_access {
  accesses::memory_access made;
  /// Its partners are numbered as in the list that holds it.
  local_site site;
};

/// Each has a partner, or is one. Whether they ever touch the same bytes is not looked at.
std::vector<unordered_access> unordered_accesses(llvm::Function& kernel,
                                                 sync_point_test is_sync_point);

} // namespace dcl::lock_step
