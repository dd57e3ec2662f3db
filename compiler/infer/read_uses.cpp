// Whether an access matters: where a loaded value goes, and whether a store puts back the old one.
#include <llvm/IR/IntrinsicInst.h>

#include <deque>

#include "compiler/infer/ir_reader.hpp"
#include "compiler/ir/program_text.hpp"

namespace dcl::infer {
namespace {

constexpr std::size_t most_followed = 2000;
constexpr std::size_t most_uses = 8;
constexpr int deepest_choice = 4;

bool writes_a_buffer(const llvm::Instruction& user) {
  return !user.isTerminator() && llvm::any_of(user.operand_values(), [](const llvm::Value* part) {
    return part->getType()->isPointerTy() &&
           part->getType()->getPointerAddressSpace() ==
               static_cast<unsigned>(accesses::memory_space::global);
  });
}

std::string built_in_called_by(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr ? ir::built_in_of(*call).value_or(ir::built_in_function{}).name : "";
}

/// The comparison that `factor` is made from, as in `(j < n) * a[j]`, or null.
llvm::Value* test_behind(llvm::Value* factor) {
  while (llvm::isa<llvm::CastInst>(factor)) factor = llvm::cast<llvm::User>(factor)->getOperand(0);
  return factor->getType()->isIntegerTy(1) ? factor : nullptr;
}

bool is_extreme(const llvm::Value* value) {
  static const std::set<std::string> names{"min", "max", "fmin", "fmax"};
  const std::string name = built_in_called_by(value);
  return names.contains(name) || name.starts_with("ptx_min") || name.starts_with("ptx_max") ||
         llvm::isa<llvm::MinMaxIntrinsic>(value);
}

} // namespace

/// For an arm of a choice, what makes it the one that is chosen. For any other operand, 1.
poly ir_reader::passes_on(const llvm::Use& use) {
  auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
  const std::string called = built_in_called_by(user);
  if ((called == "select" || called == "bitselect") && use.getOperandNo() < 2) {
    llvm::Value* const test = test_behind(user->getOperand(2));
    if (test == nullptr) return 0;
    return use.getOperandNo() == 1 ? value_of(test).bits : opposite(value_of(test).bits);
  }
  const unsigned does = user->getOpcode();
  if (does == llvm::Instruction::Mul || does == llvm::Instruction::FMul ||
      (llvm::isa<llvm::IntrinsicInst>(user) && use.getOperandNo() < 2 &&
       llvm::cast<llvm::IntrinsicInst>(user)->getIntrinsicID() == llvm::Intrinsic::fmuladd)) {
    if (llvm::Value* test = test_behind(user->getOperand(1 - use.getOperandNo())))
      return value_of(test).bits;
  }
  if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(use.getUser());
      choice != nullptr && use.getOperandNo() > 0) {
    const poly condition = value_of(choice->getCondition()).bits;
    return use.getOperandNo() == 1 ? condition : opposite(condition);
  }
  auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
  if (phi == nullptr || loop_info_.isLoopHeader(phi->getParent())) return 1;
  llvm::BasicBlock* from = phi->getIncomingBlock(use);
  if (!dominators_.isReachableFromEntry(from)) return 0;
  std::vector<poly> way = path(dominators_[phi->getParent()]->getIDom()->getBlock(), from);
  way.push_back(edge_condition(from, phi->getParent()));
  return all_of(std::move(way));
}

std::vector<access::use> ir_reader::uses_of(llvm::Instruction& load) {
  std::vector<access::use> found;
  std::set<const llvm::Value*> seen{&load};
  // The last part tells whether the value has gone through a loop, which may make no pass.
  for (std::deque<std::tuple<llvm::Value*, poly, bool>> left{{&load, 1, false}};
       !left.empty() && seen.size() < most_followed && found.size() < most_uses; left.pop_front()) {
    const auto [value, comes, has_looped] = left.front();
    for (const llvm::Use& use : value->uses()) {
      auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      if (!dominators_.isReachableFromEntry(user->getParent())) continue;
      if (user->isTerminator() || user->mayWriteToMemory()) {
        std::vector<poly> way = path(nullptr, user->getParent());
        way.push_back(comes);
        add_once(found, {all_of(std::move(way)), !has_looped && writes_a_buffer(*user)});
      } else if (seen.insert(user).second) {
        const llvm::Loop* loop = loop_info_.getLoopFor(user->getParent());
        left.emplace_back(user, all_of({comes, passes_on(use)}),
                          has_looped || (loop != nullptr && !loop->contains(&load)));
      }
    }
  }
  return found;
}

poly ir_reader::is_old_value(llvm::Value* stored, const poly& address, int depth) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(stored))
    return value_of(load->getPointerOperand()).bits == address;
  // The least or greatest of the old value and another may be the old one, whatever the position.
  if (depth == deepest_choice ||
      !(llvm::isa<llvm::SelectInst, llvm::PHINode, llvm::BitCastInst>(stored) ||
        is_extreme(stored)))
    return 0;
  std::vector<poly> ways;
  for (const llvm::Use& arm : llvm::cast<llvm::User>(stored)->operands()) {
    if (const poly is_old = is_old_value(arm, address, depth + 1); is_old != 0)
      ways.push_back(all_of({passes_on(arm), is_old}));
  }
  return any_of(std::move(ways));
}

} // namespace dcl::infer
