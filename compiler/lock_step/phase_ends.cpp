#include "compiler/lock_step/phase_ends.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <map>

#include "compiler/slicing/loop_order.hpp"

namespace dcl::lock_step {
namespace {

class phase_divider {
public:
  phase_divider(llvm::Function& kernel, const std::vector<unordered_access>& accesses,
                sync_point_test is_sync_point)
      : kernel_(kernel),
        accesses_(accesses),
        is_sync_point_(is_sync_point),
        loops_(llvm::DominatorTree(kernel)) {
    for (const llvm::Instruction& each : llvm::instructions(kernel)) {
      if (is_sync_point(each)) divide(loops_.getLoopFor(each.getParent()));
    }
    for (const auto& [made, site] : accesses) {
      sites_at_.emplace(made.at, static_cast<int>(sites_at_.size()));
      for (const local_site::partner& earlier : site.partners) {
        const llvm::Loop* common = loops_.getLoopFor(made.at->getParent());
        while (common != nullptr && !common->contains(accesses[earlier.site].made.at))
          common = common->getParentLoop();
        divide(common);
      }
    }
  }

  std::vector<llvm::Instruction*> ends() && {
    for (llvm::BasicBlock* block : slicing::in_loop_order(kernel_, loops_)) visit(*block);
    return std::move(ends_);
  }

private:
  void divide(const llvm::Loop* loop) {
    while (loop != nullptr && divided_.insert(loop).second) loop = loop->getParentLoop();
  }

  void end_phase() {
    open_.clear();
    undivided_.clear();
  }

  void end_phase_before(llvm::Instruction* next) {
    ends_.push_back(next);
    end_phase();
  }

  [[nodiscard]] bool follows_partner(const local_site& site) const {
    return llvm::any_of(site.partners, [&](const auto& one) { return open_.contains(one.site); });
  }

  void enter(const llvm::Loop& loop) {
    if (divided_.contains(&loop)) {
      open_.clear();
      undivided_.insert(&loop);
    } else if (llvm::any_of(accesses_, [&](const unordered_access& one) {
                 return loop.contains(one.made.at) && follows_partner(one.site);
               })) {
      end_phase_before(loop.getLoopPreheader()->getTerminator());
    }
  }

  void visit(llvm::BasicBlock& block) {
    const llvm::Loop* const loop = loops_.getLoopFor(&block);
    if (loops_.isLoopHeader(&block)) enter(*loop);
    for (llvm::Instruction& each : block) {
      if (is_sync_point_(each)) end_phase();
      for (auto [site, end] = sites_at_.equal_range(&each); site != end; ++site) {
        if (follows_partner(accesses_[site->second].site)) end_phase_before(&each);
        open_.insert(site->second);
      }
    }
    if (!divided_.contains(loop) || !loop->isLoopLatch(&block)) return;
    if (undivided_.contains(loop)) ends_.push_back(block.getTerminator());
    end_phase();
  }

  llvm::Function& kernel_;
  const std::vector<unordered_access>& accesses_;
  sync_point_test is_sync_point_;
  llvm::LoopInfo loops_;
  std::multimap<const llvm::Instruction*, int> sites_at_;
  /// The loops that must hold a sync point, and those of them that are under way and have none yet.
  std::set<const llvm::Loop*> divided_;
  std::set<const llvm::Loop*> undivided_;
  /// The sites of the phase so far.
  std::set<int> open_;
  std::vector<llvm::Instruction*> ends_;
};

} // namespace

std::vector<llvm::Instruction*> phase_ends(llvm::Function& kernel,
                                           const std::vector<unordered_access>& accesses,
                                           sync_point_test is_sync_point) {
  return phase_divider(kernel, accesses, is_sync_point).ends();
}

} // namespace dcl::lock_step
