#include "compiler/ptx/dead_ends.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/ir/passes.hpp"
#include "compiler/ptx/placeholders.hpp"
#include "compiler/ptx/support_warps.hpp"

namespace dcl::ptx {
namespace {

bool waits(const llvm::Instruction& one) {
  return is_call_of(&one, sync_point_placeholder) || is_call_of(&one, plain_barrier) ||
         is_call_of(&one, turn_function(true, true)) ||
         is_call_of(&one, turn_function(true, false));
}

bool has_barrier(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(),
                      [](const llvm::BasicBlock* block) { return llvm::any_of(*block, waits); });
}

/// What LLVM can do with the tests of a loop that has one latch.
class loop_tests {
public:
  loop_tests(const llvm::Loop& loop, const llvm::DominatorTree& before) : loop_(loop) {
    for (const llvm::BasicBlock* block : loop.blocks()) {
      const bool is_always_run = before.dominates(block, loop.getLoopLatch());
      always_stores_ |= is_always_run && llvm::any_of(*block, [&](const llvm::Instruction& one) {
                          const auto* store = llvm::dyn_cast<llvm::StoreInst>(&one);
                          return store != nullptr && store->getPointerAddressSpace() != 0 &&
                                 changes(store->getPointerOperand());
                        });
      const llvm::Instruction* last = block->getTerminator();
      if (last->getNumSuccessors() < 2) continue;
      if (!loop.isLoopExiting(block)) {
        has_versions_ |= !changes(last->getOperand(0));
      } else {
        add_tests(last->getOperand(0), loop.contains(last->getSuccessor(0)),
                  is_always_run && llvm::isa<llvm::BranchInst>(last));
      }
    }
  }

  /// Several tests move out of a loop that stores nothing, if the passes to each can be counted.
  [[nodiscard]] bool one_stays() const {
    return llvm::any_of(tests_, [&](const llvm::Value* test) {
      return llvm::isa<llvm::CmpInst>(test) &&
             (has_versions_ ? follows_counter(test) : changes(test)) &&
             (countable_tests_ < 2 || always_stores_ || !may_be_counted(test));
    });
  }

private:
  /// Each is enough to end the loop.
  void add_tests(const llvm::Value* condition, bool goes_on_if, bool is_always_made) {
    namespace pattern = llvm::PatternMatch;
    const llvm::Value* left = nullptr;
    const llvm::Value* right = nullptr;
    const auto first = pattern::m_Value(left);
    const auto second = pattern::m_Value(right);
    if (goes_on_if ? pattern::match(condition, pattern::m_LogicalAnd(first, second))
                   : pattern::match(condition, pattern::m_LogicalOr(first, second))) {
      add_tests(left, goes_on_if, is_always_made);
      add_tests(right, goes_on_if, is_always_made);
    } else if (pattern::match(condition, pattern::m_Not(first))) {
      add_tests(left, !goes_on_if, is_always_made);
    } else {
      if (is_always_made) tests_.push_back(condition);
      if (may_be_counted(condition)) ++countable_tests_;
    }
  }

  bool depends_on(const llvm::Value* value,
                  llvm::function_ref<bool(const llvm::Instruction&)> is_sought) const {
    std::set<const llvm::Value*> seen;
    for (std::vector left{value}; !left.empty();) {
      const auto* next = llvm::dyn_cast<llvm::Instruction>(left.back());
      left.pop_back();
      if (next == nullptr || !loop_.contains(next) || !seen.insert(next).second) continue;
      if (is_sought(*next)) return true;
      llvm::append_range(left, next->operand_values());
    }
    return false;
  }

  bool is_carried(const llvm::Instruction& one) const {
    return llvm::isa<llvm::PHINode>(one) && one.getParent() == loop_.getHeader();
  }

  bool changes(const llvm::Value* value) const {
    return depends_on(value, [&](const llvm::Instruction& one) {
      return is_carried(one) || one.isVolatile() || callee_mentions(one, "atom");
    });
  }

  bool follows_counter(const llvm::Value* value) const {
    return depends_on(value, [&](const llvm::Instruction& one) {
      if (!is_carried(one)) return false;
      const auto* step = llvm::dyn_cast<llvm::BinaryOperator>(
          llvm::cast<llvm::PHINode>(one).getIncomingValueForBlock(loop_.getLoopLatch()));
      return step != nullptr && llvm::is_contained(step->operand_values(), &one);
    });
  }

  /// As in `sum += k`. From a constant start, LLVM would try the passes one by one.
  bool grows_unevenly(const llvm::PHINode& carried) const {
    const auto* step = llvm::dyn_cast<llvm::BinaryOperator>(
        carried.getIncomingValueForBlock(loop_.getLoopLatch()));
    return step != nullptr && step->getOperand(0) == &carried && changes(step->getOperand(1)) &&
           llvm::none_of(carried.incoming_values(),
                         [](const llvm::Value* one) { return llvm::isa<llvm::Constant>(one); });
  }

  bool may_be_counted(const llvm::Value* test) const {
    return changes(test) && !depends_on(test, [&](const llvm::Instruction& one) {
             if (is_carried(one)) return grows_unevenly(llvm::cast<llvm::PHINode>(one));
             return (llvm::isa<llvm::LoadInst, llvm::FCmpInst>(one) ||
                     callee_mentions(one, "atom")) &&
                    changes(&one);
           });
  }

  const llvm::Loop& loop_;
  /// Those that are made in every pass.
  std::vector<const llvm::Value*> tests_;
  unsigned countable_tests_ = 0;
  bool always_stores_ = false;
  /// Whether a branch goes the same way in each pass, so that each way may get a loop of its own.
  bool has_versions_ = false;
};

/// A loop with no exit borrows the way of those who do not enter it. Null if there is none.
llvm::BasicBlock* way_out_of(const llvm::Loop& loop, const llvm::DominatorTree& before) {
  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getExitBlocks(exits);
  if (!exits.empty()) return exits.front();
  for (const auto* node = before.getNode(loop.getHeader())->getIDom(); node != nullptr;
       node = node->getIDom()) {
    for (llvm::BasicBlock* next : llvm::successors(node->getBlock())) {
      if (llvm::any_of(llvm::depth_first(next), [](const llvm::BasicBlock* block) {
            return llvm::isa<llvm::ReturnInst>(block->getTerminator());
          }))
        return next;
    }
  }
  return nullptr;
}

} // namespace

std::set<const llvm::BasicBlock*> loops_that_keep_an_exit(llvm::Function& kernel) {
  const llvm::DominatorTree before(kernel);
  const llvm::LoopInfo loops(before);
  std::set<const llvm::BasicBlock*> headers;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (loop->getLoopLatch() != nullptr && !has_barrier(*loop) &&
        loop_tests(*loop, before).one_stays())
      headers.insert(loop->getHeader());
  }
  return headers;
}

bool may_get_dead_ends(llvm::Function& kernel) {
  if (calls_of(kernel, sync_point_placeholder).empty()) return false;
  const std::set<const llvm::BasicBlock*> spared = loops_that_keep_an_exit(kernel);
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  return llvm::any_of(loops.getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    return !has_barrier(*loop) && !spared.contains(loop->getHeader());
  });
}

bool may_have_full_switch(const llvm::Function& kernel) {
  return llvm::any_of(kernel, [](const llvm::BasicBlock& block) {
    const auto* table = llvm::dyn_cast<llvm::SwitchInst>(block.getTerminator());
    if (table == nullptr || table->getNumCases() < 3) return false;
    std::set<std::int64_t> cases;
    for (const auto& each : table->cases()) cases.insert(each.getCaseValue()->getSExtValue());
    // The driver knows a value by its range, or by some of its bits.
    return *cases.rbegin() == *cases.begin() + (std::ssize(cases) - 1) ||
           llvm::isPowerOf2_64(cases.size());
  });
}

void prevent_dead_ends(llvm::Function& kernel, const std::set<const llvm::BasicBlock*>& spared) {
  const llvm::DominatorTree before(kernel);
  const llvm::LoopInfo loops(before);
  struct new_exit {
    llvm::BasicBlock* header = nullptr;
    llvm::SmallVector<llvm::BasicBlock*> latches;
    llvm::BasicBlock* target = nullptr;
  };
  std::vector<new_exit> exits;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (has_barrier(*loop) || spared.contains(loop->getHeader())) continue;
    new_exit exit{loop->getHeader(), {}, way_out_of(*loop, before)};
    loop->getLoopLatches(exit.latches);
    if (exit.target != nullptr) exits.push_back(std::move(exit));
  }
  if (exits.empty()) return;

  llvm::IRBuilder<> ir(&kernel.front().front());
  llvm::Value* const zero = ir.CreateAlloca(ir.getInt32Ty());
  ir.SetInsertPoint(kernel.front().getTerminator());
  ir.CreateStore(ir.getInt32(0), zero, true);
  for (const auto& [header, latches, target] : exits) {
    llvm::BasicBlock* const test = llvm::BasicBlock::Create(ir.getContext(), "", &kernel);
    for (llvm::BasicBlock* latch : latches)
      latch->getTerminator()->replaceSuccessorWith(header, test);
    ir.SetInsertPoint(test);
    ir.CreateCondBr(ir.CreateIsNull(ir.CreateLoad(ir.getInt32Ty(), zero, true)), header, target)
        ->copyMetadata(*latches.front()->getTerminator());
  }
}

void prevent_dead_ends(llvm::Function& kernel) {
  if (!may_get_dead_ends(kernel)) return;
  const std::set<const llvm::BasicBlock*> spared = loops_that_keep_an_exit(kernel);
  ir::run_passes(*kernel.getParent(), {ir::pass::spill_registers});
  prevent_dead_ends(kernel, spared);
}

} // namespace dcl::ptx
