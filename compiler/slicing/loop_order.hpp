// The order in which lanes in lock step go through a kernel's blocks.
#pragma once

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class LoopInfo;
} // namespace llvm

namespace dcl::slicing {

/// The reachable blocks. Each comes after those that lead to it, but for back edges, and a loop is
/// finished before anything that follows it.
std::vector<llvm::BasicBlock*> in_loop_order(llvm::Function& kernel, const llvm::LoopInfo& loops);

} // namespace dcl::slicing
