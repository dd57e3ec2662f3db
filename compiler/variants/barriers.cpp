#include "compiler/variants/barriers.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "compiler/variants/calls.hpp"
#include "core/errors.hpp"

namespace dcl::variants {

void check_barriers(const divergence& known) {
  const block_order& order = known.order;
  for (std::size_t node = 0; node < order.nodes.size(); ++node) {
    if (order.nodes[node].is_end || !has_sync_point(order.nodes[node].block)) continue;
    if (known.at(node).is_masked) throw input_error("a barrier depends on the work-item");
    for (std::size_t at = node; at > 0; at = order.nodes[at].parent) {
      const block_order::node& parent = order.nodes[order.nodes[at].parent];
      const bool is_body = parent.is_header && parent.exits.size() == 1 &&
                           std::ranges::count(parent.next, parent.exits[0]) == 1 &&
                           std::ranges::count(parent.next, at) == 1;
      if (!is_body && !order.follows_parent(at))
        throw input_error("a barrier is under a condition");
    }
  }
}

void hide_inner_loops(llvm::Function& kernel) {
  if (llvm::none_of(kernel, [](const llvm::BasicBlock& block) { return has_sync_point(&block); }))
    return;
  const llvm::DominatorTree before(kernel);
  const llvm::LoopInfo loops(before);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (llvm::any_of(loop->blocks(), has_sync_point)) continue;
    llvm::SmallVector<llvm::BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    for (llvm::BasicBlock* block : exiting) {
      auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
      if (branch == nullptr) continue;
      llvm::IRBuilder<> at(branch);
      llvm::Value* truth =
          call_outside(at, "dcl_lanes_own_truth", at.getInt1Ty(), {}, effect::none);
      branch->setCondition(loop->contains(branch->getSuccessor(0))
                               ? at.CreateAnd(branch->getCondition(), truth)
                               : at.CreateOr(branch->getCondition(), at.CreateNot(truth)));
    }
  }
}

} // namespace dcl::variants
