#include "compiler/accesses/endless_loops.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/accesses/memory_access.hpp"

namespace dcl::accesses {
namespace {

/// All that the values in one buffer bear on. A pointer stands for what it points to.
class dependants {
public:
  dependants(llvm::Argument& buffer, const std::vector<memory_access>& all,
             const llvm::LoopInfo& loops, const llvm::PostDominatorTree& joins)
      : loops_(loops), joins_(joins), objects_{&buffer} {
    for (std::size_t known = 0; std::exchange(known, values_.size() + objects_.size()) !=
                                values_.size() + objects_.size();) {
      for (const memory_access& made : all) follow(made);
    }
  }

  [[nodiscard]] bool has(const llvm::Value* value) const { return values_.contains(value); }

private:
  void follow(const memory_access& made) {
    const pointer_origins origins = origins_of(made.pointer());
    const auto is_dependent = [&](const llvm::Value* object) { return objects_.contains(object); };
    if (made.is != memory_access::kind::store &&
        (origins.has_unknown || llvm::any_of(origins.objects, is_dependent)))
      add(made.at);
    if (made.is != memory_access::kind::load && has(made.at))
      objects_.insert(origins.objects.begin(), origins.objects.end());
  }

  void add(const llvm::Instruction* first) {
    for (std::vector left{first}; !left.empty();) {
      const llvm::Instruction* next = left.back();
      left.pop_back();
      if (!values_.insert(next).second) continue;
      for (const llvm::User* user : next->users())
        left.push_back(llvm::cast<llvm::Instruction>(user));
      if (next->isTerminator()) add_choices(*next->getParent(), left);
    }
  }

  /// A branch decides the stores before its sides join, and the values that meet up to there. It
  /// does not decide the value that a loop's counter has in each pass.
  void add_choices(const llvm::BasicBlock& branch,
                   std::vector<const llvm::Instruction*>& found) const {
    const llvm::BasicBlock* join = joins_.getNode(&branch)->getIDom()->getBlock();
    std::set<const llvm::BasicBlock*> seen;
    for (std::vector<const llvm::BasicBlock*> left(llvm::succ_begin(&branch),
                                                   llvm::succ_end(&branch));
         !left.empty();) {
      const llvm::BasicBlock* block = left.back();
      left.pop_back();
      if (!seen.insert(block).second) continue;
      for (const llvm::Instruction& each : *block) {
        if (llvm::isa<llvm::PHINode>(each) ? !loops_.isLoopHeader(block)
                                           : block != join && each.mayWriteToMemory())
          found.push_back(&each);
      }
      if (block != join) left.insert(left.end(), llvm::succ_begin(block), llvm::succ_end(block));
    }
  }

  const llvm::LoopInfo& loops_;
  const llvm::PostDominatorTree& joins_;
  std::set<const llvm::Value*> values_;
  std::set<const llvm::Value*> objects_;
};

bool follows_a_variable(const llvm::Value* value, const llvm::Loop& loop) {
  std::set<const llvm::Value*> seen;
  for (std::vector left{value}; !left.empty();) {
    const auto* next = llvm::dyn_cast<llvm::Instruction>(left.back());
    left.pop_back();
    if (next == nullptr || !loop.contains(next) || !seen.insert(next).second) continue;
    if (llvm::isa<llvm::PHINode>(next) && next->getParent() == loop.getHeader()) return true;
    left.insert(left.end(), next->value_op_begin(), next->value_op_end());
  }
  return false;
}

/// Whether a variable of the loop can give the condition the value `wanted`, whatever the buffer
/// holds.
bool can_become(bool wanted, llvm::Value* condition, const llvm::Loop& loop,
                const dependants& of_buffer) {
  namespace match = llvm::PatternMatch;
  llvm::Value* a = nullptr;
  llvm::Value* b = nullptr;
  const bool takes_either =
      wanted ? match::match(condition, match::m_LogicalOr(match::m_Value(a), match::m_Value(b)))
             : match::match(condition, match::m_LogicalAnd(match::m_Value(a), match::m_Value(b)));
  return takes_either
             ? can_become(wanted, a, loop, of_buffer) || can_become(wanted, b, loop, of_buffer)
             : !of_buffer.has(condition) && follows_a_variable(condition, loop);
}

bool is_ended_by(const dependants& of_buffer, const llvm::Loop& loop) {
  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getExitingBlocks(exits);
  const auto depends = [&](llvm::BasicBlock* block) {
    return of_buffer.has(block->getTerminator());
  };
  const auto is_free = [&](llvm::BasicBlock* block) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    return branch != nullptr && can_become(!loop.contains(branch->getSuccessor(0)),
                                           branch->getCondition(), loop, of_buffer);
  };
  return llvm::any_of(exits, depends) && llvm::none_of(exits, is_free);
}

} // namespace

std::set<std::size_t> pointers_that_end_loops(llvm::Function& kernel) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  if (loops.empty()) return {};
  const llvm::PostDominatorTree joins(kernel);
  const std::vector<memory_access> all = memory_accesses(kernel);
  std::set<std::size_t> found;
  for (llvm::Argument& each : kernel.args()) {
    if (!each.getType()->isPointerTy()) continue;
    const dependants of_buffer(each, all, loops, joins);
    if (llvm::any_of(loops.getLoopsInPreorder(),
                     [&](const llvm::Loop* loop) { return is_ended_by(of_buffer, *loop); }))
      found.insert(each.getArgNo());
  }
  return found;
}

} // namespace dcl::accesses
