// The pass that replaces a lifted kernel's addresses and accesses with OpenCL's pointers.
#pragma once

#include "compiler/ptx/lifted.hpp"
#include "compiler/ptx/support.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::ptx {

/// It also marks the pointers that are only read, and adds the sync points that volatile accesses
/// need. Gives the embedded variables that the kernel writes; if there are any, the kernel is of
/// no use, and must be lifted again with those as arguments. Throws `fault`.
std::set<std::string> resolve_memory(llvm::Function& kernel, lifted_kernel& lifted,
                                     support& library);

} // namespace dcl::ptx
