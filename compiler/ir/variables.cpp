#include "compiler/ir/variables.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

namespace dcl::ir {
namespace {

/// Keeps lines readable, and brackets few.
constexpr unsigned deepest_expression = 4;

/// Whether the text of `user` holds this operand exactly once, and always evaluates it.
bool is_written_once(const llvm::Use& use) {
  const llvm::User* user = use.getUser();
  if (llvm::isa<llvm::SelectInst>(user)) return use.getOperandNo() == 0;
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(user)) {
    const llvm::Type* type = store->getValueOperand()->getType();
    return !type->isIntegerTy() || llvm::isPowerOf2_32(type->getIntegerBitWidth());
  }
  if (const auto* test = llvm::dyn_cast<llvm::FCmpInst>(user)) {
    using is = llvm::CmpInst;
    return !llvm::is_contained(
        {is::FCMP_ORD, is::FCMP_UNO, is::FCMP_ONE, is::FCMP_UEQ, is::FCMP_TRUE, is::FCMP_FALSE},
        test->getPredicate());
  }
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(user)) {
    const llvm::Intrinsic::ID which = call->getIntrinsicID();
    return !llvm::isa<llvm::MemIntrinsic>(call) && which != llvm::Intrinsic::fshl &&
           which != llvm::Intrinsic::fshr && which != llvm::Intrinsic::cttz;
  }
  if (llvm::isa<llvm::InsertElementInst, llvm::ExtractElementInst>(user)) {
    return llvm::isa<llvm::ConstantInt>(user->getOperand(user->getNumOperands() - 1)) &&
           (llvm::isa<llvm::ExtractElementInst>(user) || use.getOperandNo() == 1);
  }
  if (llvm::isa<llvm::ShuffleVectorInst>(user))
    return llvm::isa<llvm::UndefValue>(user->getOperand(1));
  return !llvm::isa<llvm::PHINode, llvm::SwitchInst>(user);
}

bool can_move(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction))
    return call->doesNotAccessMemory();
  return !instruction.mayHaveSideEffects() &&
         !llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction);
}

class variable_planner {
public:
  variable_plan plan(const llvm::Function& function) {
    for (const llvm::BasicBlock& block : function) fold(block);
    for (const llvm::BasicBlock& block : function) {
      for (const llvm::PHINode& phi : block.phis()) {
        if (!phi.use_empty()) share(phi);
      }
    }
    return std::move(plan_);
  }

private:
  struct site {
    /// The instruction whose statement evaluates it.
    const llvm::Instruction* root;
    unsigned depth;
    /// How many instructions after it in its block may write memory.
    std::size_t later_writes;
  };

  void fold(const llvm::BasicBlock& block) {
    std::size_t writes = 0;
    for (const llvm::Instruction& each : llvm::reverse(block)) {
      site here{&each, 0, writes};
      if (each.hasOneUse() && each.user_back()->getParent() == &block && can_move(each) &&
          is_written_once(*each.use_begin())) {
        const site& user = sites_.at(each.user_back());
        const std::size_t passed =
            writes - sites_.at(user.root).later_writes - (user.root->mayWriteToMemory() ? 1 : 0);
        const unsigned depth = user.depth + 1;
        if (depth <= deepest_expression && (passed == 0 || !each.mayReadFromMemory())) {
          here = {user.root, depth, writes};
          plan_.folded.insert(&each);
        }
      }
      sites_.emplace(&each, here);
      if (each.mayWriteToMemory()) ++writes;
      const auto is_near = [&](const llvm::User* user) {
        const auto* at = llvm::cast<llvm::Instruction>(user);
        return at->getParent() == &block && !llvm::isa<llvm::PHINode>(at) &&
               !sites_.at(at).root->isTerminator();
      };
      if (!llvm::isa<llvm::PHINode>(each) && llvm::all_of(each.users(), is_near))
        plan_.block_local.insert(&each);
    }
  }

  /// The statement that reads it. A phi reads at the end of the block that control comes from.
  const llvm::Instruction* reader_of(const llvm::Use& use) const {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser()))
      return phi->getIncomingBlock(use)->getTerminator();
    return sites_.at(llvm::cast<llvm::Instruction>(use.getUser())).root;
  }

  /// An incoming value shares if it lives only in its own block, where the phi is dead by then.
  void share(const llvm::PHINode& phi) {
    std::unordered_map<const llvm::BasicBlock*, const llvm::Instruction*> last_reader;
    std::vector<const llvm::BasicBlock*> live_at_start;
    for (const llvm::Use& use : phi.uses()) {
      const llvm::Instruction* reader = reader_of(use);
      const auto [last, is_new] = last_reader.try_emplace(reader->getParent(), reader);
      if (last->second->comesBefore(reader)) last->second = reader;
      if (is_new) live_at_start.push_back(reader->getParent());
    }
    std::unordered_set<const llvm::BasicBlock*> live_at_end;
    while (!live_at_start.empty()) {
      const llvm::BasicBlock* block = live_at_start.back();
      live_at_start.pop_back();
      if (block == phi.getParent()) continue;
      for (const llvm::BasicBlock* before : llvm::predecessors(block)) {
        if (live_at_end.insert(before).second) live_at_start.push_back(before);
      }
    }
    for (const llvm::Use& incoming : phi.incoming_values()) {
      const auto* value = llvm::dyn_cast<llvm::Instruction>(incoming.get());
      const llvm::BasicBlock* from = phi.getIncomingBlock(incoming);
      if (value == nullptr || value->getParent() != from || live_at_end.contains(from) ||
          llvm::isa<llvm::PHINode, llvm::AllocaInst>(value))
        continue;
      const auto last = last_reader.find(from);
      if ((last == last_reader.end() || !value->comesBefore(last->second)) &&
          llvm::all_of(value->uses(),
                       [&](const llvm::Use& use) { return reader_of(use)->getParent() == from; }))
        plan_.shares_with.try_emplace(value, &phi);
    }
  }

  variable_plan plan_;
  std::unordered_map<const llvm::Instruction*, site> sites_;
};

} // namespace

variable_plan plan_variables(const llvm::Function& function) {
  return variable_planner().plan(function);
}

} // namespace dcl::ir
