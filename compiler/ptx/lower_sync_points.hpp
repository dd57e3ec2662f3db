// The pass that replaces a lifted kernel's sync points with calls of support functions.
//
// OpenCL has one way to wait: a barrier that the whole group reaches together. A kernel whose
// sync points are all of that sort, and simply arranged, calls them where they stand, and so does
// nearly any kernel on NVIDIA's driver. The others *take turns*: each work-item runs to its next
// sync point and leaves for one barrier that they all share, where it is decided who may go on.
#pragma once

#include "compiler/ptx/lifted.hpp"
#include "compiler/ptx/support.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::ptx {

struct turn_needs {
  bool natively = false;
  bool elsewhere = false;
  /// For a kernel that was written in OpenCL C, and is otherwise left as it is.
  bool for_opencl = false;
  /// Whether anything has to be decided at a turn.
  bool are_uneven = false;
  /// Whether sync points that stay in place call for `prevent_dead_ends` on a CPU.
  bool has_dead_ends = false;
};

turn_needs need_of_turns(llvm::Function& kernel, const lifted_kernel& lifted);

void meet_in_place(llvm::Function& kernel, const lifted_kernel& lifted, std::size_t most_items);
/// Throws `fault` if the kernel relies on lock step where that has no meaning.
void meet_by_turns(llvm::Function& kernel, lifted_kernel& lifted, std::size_t most_items,
                   bool are_uneven, support& library);

} // namespace dcl::ptx
