#include "compiler/instrument/steering.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SparseBitVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Instructions.h>

#include <unordered_map>

namespace dcl::instrument {
namespace {

using parameter_set = llvm::SparseBitVector<>;

/// Follows each parameter through values, branches and memory, until nothing more is learnt.
class influences {
public:
  influences(llvm::Function& kernel, const std::vector<reach>& all) {
    for (const llvm::Argument& each : kernel.args())
      (each.getType()->isPointerTy() ? contents_ : of_)[&each].set(each.getArgNo());
    for (const reach& each : all) accesses_.emplace(each.access.at, &each);
    find_deciders(kernel);
    const llvm::ReversePostOrderTraversal<llvm::Function*> blocks(&kernel);
    while (std::exchange(has_grown_, false)) {
      for (const llvm::BasicBlock* block : blocks) visit(*block);
    }
  }

  /// For a block, what decides whether and how often it runs.
  const parameter_set& of(const llvm::Value* value) { return of_[value]; }

private:
  void find_deciders(llvm::Function& kernel) {
    const llvm::PostDominatorTree joins(kernel);
    for (const llvm::BasicBlock& block : kernel) {
      const llvm::DomTreeNode* join = joins.getNode(&block)->getIDom();
      for (const llvm::BasicBlock* next : llvm::successors(&block)) {
        for (const auto* at = joins.getNode(next); at != nullptr && at != join; at = at->getIDom())
          deciders_.emplace(at->getBlock(), block.getTerminator());
      }
    }
  }

  void add(parameter_set& to, const parameter_set& more) { has_grown_ |= to |= more; }

  void visit(const llvm::BasicBlock& block) {
    for (const auto& [decided, branch] : llvm::make_range(deciders_.equal_range(&block)))
      add(of_[&block], of(branch));
    for (const llvm::Instruction& each : block) {
      parameter_set& own = of_[&each];
      add(own, of(&block));
      for (const llvm::Value* operand : each.operands()) {
        if (!llvm::isa<llvm::BasicBlock>(operand)) add(own, of(operand));
      }
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&each)) {
        for (const llvm::BasicBlock* from : phi->blocks()) add(own, of(from->getTerminator()));
      }
      for (const auto& [at, made] : llvm::make_range(accesses_.equal_range(&each)))
        visit(*made, own);
    }
  }

  void visit(const reach& made, parameter_set& own) {
    for (const auto* objects : {&made.buffers, &made.arrays}) {
      for (const llvm::Value* object : *objects) {
        if (made.access.is != accesses::memory_access::kind::store) add(own, contents_[object]);
        if (made.access.is != accesses::memory_access::kind::load) add(contents_[object], own);
      }
    }
  }

  std::unordered_map<const llvm::Value*, parameter_set> of_;
  std::unordered_map<const llvm::Value*, parameter_set> contents_;
  std::unordered_multimap<const llvm::BasicBlock*, const llvm::Instruction*> deciders_;
  std::unordered_multimap<const llvm::Instruction*, const reach*> accesses_;
  bool has_grown_ = true;
};

} // namespace

std::vector<bool> steering_parameters(llvm::Function& kernel, const std::vector<reach>& all,
                                      const std::vector<const llvm::Value*>& others) {
  influences found(kernel, all);
  std::vector<bool> steers(kernel.arg_size());
  for (const llvm::Value* other : others) {
    for (const unsigned parameter : found.of(other)) steers[parameter] = true;
  }
  for (const reach& each : all) {
    if (each.is_safe) continue;
    const accesses::memory_access& made = each.access;
    for (const llvm::Value* part : std::initializer_list<const llvm::Value*>{
             made.pointer(), made.index, made.count, made.stride, made.at->getParent()}) {
      for (const unsigned parameter : found.of(part)) steers[parameter] = true;
    }
  }
  return steers;
}

} // namespace dcl::instrument
