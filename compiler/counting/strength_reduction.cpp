#include "compiler/counting/strength_reduction.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

#include "compiler/variants/calls.hpp"

namespace dcl::counting {
namespace {

using instruction_set = std::set<const llvm::Instruction*>;

class analysis {
public:
  explicit analysis(llvm::Function& kernel)
      : kernel_(kernel),
        dominators_(kernel),
        loops_(dominators_),
        assumed_(kernel),
        values_(kernel, library_, assumed_, dominators_, loops_) {}

  instruction_set folded() {
    constexpr std::size_t most_compared = 48;
    instruction_set found;
    std::vector<llvm::Instruction*> in_order;
    std::vector<llvm::Instruction*> addresses;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel_)) {
      for (llvm::Instruction& each : *block) {
        in_order.push_back(&each);
        if (!llvm::isa<llvm::GetElementPtrInst>(each)) continue;
        const auto is_near = [&](llvm::Instruction* other) {
          return other->getType() == each.getType() && dominators_.dominates(other, &each) &&
                 llvm::isa<llvm::SCEVConstant>(
                     values_.getMinusSCEV(values_.getSCEV(&each), values_.getSCEV(other)));
        };
        if (llvm::any_of(
                llvm::ArrayRef<decltype(addresses)::value_type>(addresses).take_back(most_compared),
                is_near)) {
          found.insert(&each);
        } else {
          addresses.push_back(&each);
        }
      }
    }
    for (const llvm::Instruction* each : llvm::reverse(in_order)) {
      if ((each->isBinaryOp() || each->isCast()) &&
          llvm::all_of(each->users(), [&](const llvm::User* user) {
            return found.contains(llvm::cast<llvm::Instruction>(user));
          }))
        found.insert(each);
    }
    return found;
  }

  instruction_set unrolled_away() {
    instruction_set found;
    for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) {
      const llvm::BasicBlock* last = loop->getExitingBlock();
      const auto* end =
          last != nullptr ? llvm::dyn_cast<llvm::BranchInst>(last->getTerminator()) : nullptr;
      auto* test = end != nullptr ? llvm::dyn_cast<llvm::ICmpInst>(end->getCondition()) : nullptr;
      if (!loop->isInnermost() || test == nullptr || !counts_passes(*test, *loop)) continue;
      found.insert({end, test});
      for (llvm::BasicBlock* block : loop->blocks()) {
        for (llvm::Instruction& each : *block) {
          if (step_of(each, *loop) != nullptr) found.insert(&each);
        }
      }
    }
    return found;
  }

private:
  const llvm::SCEV* step_of(llvm::Value& value, const llvm::Loop& loop) {
    if (!values_.isSCEVable(value.getType())) return nullptr;
    const auto* series = llvm::dyn_cast<llvm::SCEVAddRecExpr>(values_.getSCEV(&value));
    return series != nullptr && series->getLoop() == &loop && series->isAffine()
               ? series->getOperand(1)
               : nullptr;
  }

  /// Whether it shows the number of passes beforehand, with no division by a variable.
  bool counts_passes(llvm::ICmpInst& test, const llvm::Loop& loop) {
    return llvm::all_of(test.operand_values(), [&](llvm::Value* side) {
      return loop.isLoopInvariant(side) ||
             llvm::isa_and_nonnull<llvm::SCEVConstant>(step_of(*side, loop));
    });
  }

  llvm::Function& kernel_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::TargetLibraryInfoImpl no_functions_;
  llvm::TargetLibraryInfo library_{no_functions_};
  llvm::AssumptionCache assumed_;
  llvm::ScalarEvolution values_;
};

} // namespace

strength_reduction::strength_reduction(llvm::Function& kernel) {
  analysis known(kernel);
  folded = known.folded();
  unrolled_away = known.unrolled_away();
}

} // namespace dcl::counting
