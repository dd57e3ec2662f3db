// Keeps a CPU's driver from making a *dead end*: a block from which no path leads to a return.
//
// LLVM makes an endless loop, which nobody enters, when it moves all of a loop's tests in front of
// it. PoCL then takes each later barrier for a conditional one, and adds others in the branches
// before it, where it sends all work-items the way of the first.
#pragma once

#include <set>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace dcl::ptx {

/// Whether the kernel has sync points, and a loop that may become a dead end.
bool may_get_dead_ends(llvm::Function& kernel);
/// Its default is a dead end if the driver finds that the cases cover every value. Any text that
/// dcl writes has a chain of tests instead.
bool may_have_full_switch(const llvm::Function& kernel);

/// The headers of the loops that have no sync point, and a test that must stay within them.
std::set<const llvm::BasicBlock*> loops_that_keep_an_exit(llvm::Function& kernel);

/// Gives each loop that has no barrier, and is not `spared`, an exit that is never taken and that
/// no compiler can remove. No value may live longer than its block.
void prevent_dead_ends(llvm::Function& kernel, const std::set<const llvm::BasicBlock*>& spared);
/// For a kernel whose sync points are to stay where they are.
void prevent_dead_ends(llvm::Function& kernel);

} // namespace dcl::ptx
