// The part of `resolve_memory` that writes the loads, stores and calls that one access of PTX
// stands for.
#pragma once

#include "compiler/ptx/support.hpp"
#include "compiler/ptx/windows.hpp"

namespace llvm {
class CallInst;
} // namespace llvm

namespace dcl::ptx {

/// What an access may reach. Where there is a choice, its address makes it at run time.
struct access_targets {
  std::vector<const window*> windows;
  /// Its address as a pointer to global memory, if it may be one.
  llvm::Value* global = nullptr;
  /// The variable that it lies in, if that is known.
  std::optional<std::size_t> object{};
};

/// Leaves the placeholder, and gives the value that is to replace it, or null for a store.
llvm::Value* write_access(llvm::CallInst& placeholder, const access_targets& targets,
                          lifted_kernel& lifted, support& library);

} // namespace dcl::ptx
