#include "compiler/ptx/divergence.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>

#include <unordered_set>

#include "compiler/ptx/placeholders.hpp"

namespace dcl::ptx {
namespace {

/// A group that reads one address outside its frames gets one value, or it has a race.
bool varies_by_itself(const llvm::Instruction& one) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&one)) {
    return load->isVolatile() ||
           (load->getPointerAddressSpace() == 0 &&
            !llvm::isa<llvm::Argument>(llvm::getUnderlyingObject(load->getPointerOperand())));
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&one);
  if (call == nullptr) return false;
  return !(call->onlyReadsMemory() || call->onlyAccessesInaccessibleMemory()) ||
         callee_mentions(*call, "get_local_id") || callee_mentions(*call, "get_global_id") ||
         is_call_of(call, "ptx_lane");
}

class divergence {
public:
  explicit divergence(llvm::Function& kernel) : after_(kernel) {
    for (const llvm::Instruction& one : llvm::instructions(kernel)) {
      if (varies_by_itself(one)) note_varying(one);
    }
    while (!left_.empty()) {
      const llvm::Instruction* next = left_.back();
      left_.pop_back();
      for (const llvm::User* user : next->users())
        note_varying(*llvm::cast<llvm::Instruction>(user));
      // What diverges within a divergent region comes together within it too.
      if (next->isTerminator() && next->getNumSuccessors() > 1 &&
          !blocks.contains(next->getParent()))
        spread_from(*next->getParent());
    }
  }

  std::set<const llvm::BasicBlock*> blocks;
  std::unordered_set<const llvm::Instruction*> varying;

private:
  void note_varying(const llvm::Instruction& one) {
    if (varying.insert(&one).second) left_.push_back(&one);
  }

  void spread_from(const llvm::BasicBlock& fork) {
    const llvm::BasicBlock* const join = after_.getNode(&fork)->getIDom()->getBlock();
    std::unordered_set<const llvm::BasicBlock*> seen{join};
    for (std::vector open{&fork}; !open.empty();) {
      const llvm::BasicBlock* from = open.back();
      open.pop_back();
      for (const llvm::BasicBlock* next : llvm::successors(from)) {
        if (!seen.insert(next).second) continue;
        open.push_back(next);
        if (!blocks.insert(next).second) continue;
        for (const llvm::Instruction& one : *next) note_varying(one);
      }
    }
    if (join == nullptr) return;
    // A join that heads a loop has other ways in, by which the work-items come together.
    for (const llvm::PHINode& merged : join->phis()) {
      std::unordered_set<const llvm::Value*> brought;
      for (const llvm::BasicBlock* from : merged.blocks()) {
        if (from == &fork || (from != join && seen.contains(from)))
          brought.insert(merged.getIncomingValueForBlock(from));
      }
      if (brought.size() > 1) note_varying(merged);
    }
  }

  llvm::PostDominatorTree after_;
  std::vector<const llvm::Instruction*> left_;
};

} // namespace

std::set<const llvm::BasicBlock*> divergent_blocks(llvm::Function& kernel) {
  return divergence(kernel).blocks;
}

std::set<const llvm::Instruction*> varying_instructions(llvm::Function& kernel) {
  const divergence found(kernel);
  return {found.varying.begin(), found.varying.end()};
}

} // namespace dcl::ptx
