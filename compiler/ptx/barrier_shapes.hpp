// Which arrangements of barriers a CPU's driver can be trusted with.
#pragma once

#include <set>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace dcl::ptx {

/// For a kernel whose sync points are all reached by a whole group together.
///
/// Where a path that has passed a barrier joins one that has not, PoCL 3.1 copies all that follows,
/// once for each edge. If work-items part between the barrier and the join, it then sends them all
/// the way of the first. Each such join also doubles the time that it takes to compile.
bool has_simple_barriers(llvm::Function& kernel,
                         const std::set<const llvm::BasicBlock*>& divergent);

/// Whether each is reached in every pass of the loops round it, which PoCL gets right wherever the
/// work-items part.
bool has_unconditional_barriers(llvm::Function& kernel);

} // namespace dcl::ptx
