// An access, with the memory that it may reach, which its guard tests it against.
#pragma once

#include "compiler/accesses/memory_access.hpp"

namespace dcl::instrument {

struct reach {
  accesses::memory_access access;
  /// The kernel's global and constant pointers.
  std::vector<llvm::Value*> buffers{};
  /// Variables, `local` pointers and structs that are passed by value.
  std::vector<llvm::Value*> arrays{};
  /// Whether it is known to lie within an array.
  bool is_safe = false;
};

/// One for each of `memory_accesses`.
std::vector<reach> reaches_of(llvm::Function& kernel);

} // namespace dcl::instrument
