// Where the work-items of a group may go different ways.
#pragma once

#include <set>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
} // namespace llvm

namespace dcl::ptx {

/// Any other block is run by all of a group or by none, and equally often.
std::set<const llvm::BasicBlock*> divergent_blocks(llvm::Function& kernel);
/// Any other lies in such a block, and has the same operands and result throughout a group.
std::set<const llvm::Instruction*> varying_instructions(llvm::Function& kernel);

} // namespace dcl::ptx
