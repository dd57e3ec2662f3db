// Work-items that leave a group's barriers for good, as by an early `return`, while the others
// stay together. They go on to a *tail*, from which no sync point can be reached.
#pragma once

#include <set>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
} // namespace llvm

namespace dcl::ptx {

/// Those of `divergent_blocks` in which work-items may still be apart if all that have gone on to a
/// tail are left out.
std::set<const llvm::BasicBlock*> divergent_among_stayers(llvm::Function& kernel);

/// An edge by which some work-items may go on to a tail while others stay.
struct early_exit {
  llvm::BasicBlock* from = nullptr;
  unsigned side = 0;
  /// All that can follow, starting with the edge's target.
  std::vector<llvm::BasicBlock*> tail;
};

/// `varying` is from `varying_instructions`, of which only the branches matter.
std::vector<early_exit> early_exits(llvm::Function& kernel,
                                    const std::set<const llvm::Instruction*>& varying);

} // namespace dcl::ptx
