#include "compiler/ptx/leavers.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ptx/divergence.hpp"
#include "compiler/ptx/placeholders.hpp"

namespace dcl::ptx {
namespace {

/// All but the tails.
std::set<const llvm::BasicBlock*> blocks_before_sync_points(llvm::Function& kernel) {
  std::set<const llvm::BasicBlock*> found;
  std::vector<const llvm::BasicBlock*> left;
  for (const llvm::CallInst* call : calls_of(kernel, sync_point_placeholder))
    left.push_back(call->getParent());
  while (!left.empty()) {
    const llvm::BasicBlock* const next = left.back();
    left.pop_back();
    if (found.insert(next).second) llvm::append_range(left, llvm::predecessors(next));
  }
  return found;
}

void drop_branches_to_tails(llvm::Function& kernel) {
  const std::set<const llvm::BasicBlock*> staying = blocks_before_sync_points(kernel);
  for (llvm::BasicBlock& block : kernel) {
    auto* const branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (branch == nullptr || !branch->isConditional() ||
        staying.contains(branch->getSuccessor(0)) == staying.contains(branch->getSuccessor(1)))
      continue;
    const unsigned kept = staying.contains(branch->getSuccessor(0)) ? 0 : 1;
    branch->getSuccessor(1 - kept)->removePredecessor(&block, true);
    llvm::ReplaceInstWithInst(branch, llvm::BranchInst::Create(branch->getSuccessor(kept)));
  }
}

/// Where branches join is defined only for blocks that lead to a return.
void end_endless_loops(llvm::Function& kernel) {
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  llvm::BasicBlock* const end = llvm::BasicBlock::Create(kernel.getContext(), "", &kernel);
  llvm::IRBuilder<>(end).CreateRetVoid();
  for (const llvm::Loop* loop : loops) {
    if (!loop->hasNoExitBlocks()) continue;
    llvm::BasicBlock* const body =
        llvm::SplitBlock(loop->getHeader(), &*loop->getHeader()->getFirstInsertionPt());
    llvm::ReplaceInstWithInst(
        loop->getHeader()->getTerminator(),
        llvm::BranchInst::Create(body, end, llvm::ConstantInt::getTrue(kernel.getContext())));
  }
}

} // namespace

std::set<const llvm::BasicBlock*> divergent_among_stayers(llvm::Function& kernel) {
  llvm::ValueToValueMapTy copies;
  llvm::Function* const pruned = llvm::CloneFunction(&kernel, copies);
  drop_branches_to_tails(*pruned);
  end_endless_loops(*pruned);
  const std::set<const llvm::BasicBlock*> apart = divergent_blocks(*pruned);
  std::set<const llvm::BasicBlock*> found;
  for (const llvm::BasicBlock& block : kernel) {
    if (apart.contains(llvm::cast<llvm::BasicBlock>(copies[&block]))) found.insert(&block);
  }
  pruned->eraseFromParent();
  return found;
}

std::vector<early_exit> early_exits(llvm::Function& kernel,
                                    const std::set<const llvm::Instruction*>& varying) {
  const std::set<const llvm::BasicBlock*> staying = blocks_before_sync_points(kernel);
  const auto stays = [&](const llvm::BasicBlock* block) { return staying.contains(block); };
  std::vector<early_exit> found;
  for (llvm::BasicBlock& block : kernel) {
    llvm::Instruction* const last = block.getTerminator();
    if (!varying.contains(last) || llvm::none_of(llvm::successors(&block), stays)) continue;
    for (unsigned side = 0; side < last->getNumSuccessors(); ++side) {
      if (stays(last->getSuccessor(side))) continue;
      found.push_back({&block, side, {}});
      llvm::append_range(found.back().tail, llvm::depth_first(last->getSuccessor(side)));
    }
  }
  return found;
}

} // namespace dcl::ptx
