// Where the work-items of a group may go different ways.
#pragma once

#include <set>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace dcl::ptx {

/// Any other block is run by all of a group or by none, and equally often.
std::set<const llvm::BasicBlock*> divergent_blocks(llvm::Function& kernel);

} // namespace dcl::ptx
