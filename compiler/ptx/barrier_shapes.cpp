#include "compiler/ptx/barrier_shapes.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>

#include "compiler/ptx/placeholders.hpp"

namespace dcl::ptx {
namespace {

constexpr std::size_t most_joins = 8;

/// A support function, or one of the driver's, may hold branches of its own.
bool may_part(const llvm::Instruction& one, const std::set<const llvm::BasicBlock*>& divergent) {
  if (!one.isTerminator()) {
    return (is_call_of(&one, "ptx_") && !is_call_of(&one, "ptx_mov")) ||
           (is_call_of(&one, "_Z") && !callee_mentions(one, "get_"));
  }
  return llvm::any_of(llvm::successors(&one),
                      [&](const llvm::BasicBlock* next) { return divergent.contains(next); });
}

} // namespace

bool has_simple_barriers(llvm::Function& kernel,
                         const std::set<const llvm::BasicBlock*>& divergent) {
  const llvm::DominatorTree before(kernel);
  const llvm::LoopInfo loops(before);
  std::vector<const llvm::Instruction*> starts;
  for (const llvm::CallInst* call : calls_of(kernel, sync_point_placeholder)) {
    starts.push_back(call->getNextNode());
    // Structuring joins a loop's exits, in a place that does not show here.
    for (const llvm::Loop* loop = loops.getLoopFor(call->getParent()); loop != nullptr;
         loop = loop->getParentLoop()) {
      if (loop->getExitingBlock() == nullptr) return false;
    }
  }

  std::set<const llvm::BasicBlock*> joins;
  while (!starts.empty() && joins.size() <= most_joins) {
    const llvm::BasicBlock* const home = starts.back()->getParent();
    std::vector<std::pair<const llvm::Instruction*, bool>> open{{starts.back(), false}};
    starts.pop_back();
    for (std::set<std::pair<const llvm::BasicBlock*, bool>> seen; !open.empty();) {
      auto [one, has_parted] = open.back();
      open.pop_back();
      for (; !is_call_of(one, sync_point_placeholder); one = one->getNextNode()) {
        has_parted |= may_part(*one, divergent);
        if (one->isTerminator()) break;
      }
      if (!one->isTerminator()) continue;
      for (const llvm::BasicBlock* next : llvm::successors(one)) {
        if (before.properlyDominates(home, next)) {
          if (seen.emplace(next, has_parted).second) open.emplace_back(&next->front(), has_parted);
        } else if (has_parted) {
          return false;
        } else if (joins.insert(next).second) {
          starts.push_back(&next->front());
        }
      }
    }
  }
  return joins.size() <= most_joins;
}

bool has_unconditional_barriers(llvm::Function& kernel) {
  const llvm::DominatorTree before(kernel);
  const llvm::PostDominatorTree after(kernel);
  const llvm::LoopInfo loops(before);
  return llvm::all_of(calls_of(kernel, sync_point_placeholder), [&](const llvm::CallInst* call) {
    const llvm::BasicBlock* block = call->getParent();
    for (const llvm::Loop* loop = loops.getLoopFor(block); loop != nullptr;
         loop = loop->getParentLoop()) {
      const llvm::BasicBlock* latch = loop->getLoopLatch();
      const llvm::BasicBlock* exiting = loop->getExitingBlock();
      if (latch == nullptr || (exiting != latch && exiting != loop->getHeader()) ||
          !before.dominates(block, latch))
        return false;
      block = loop->getHeader();
    }
    return after.dominates(block, &kernel.getEntryBlock());
  });
}

} // namespace dcl::ptx
