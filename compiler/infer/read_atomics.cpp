// Recognises the compare-and-swap loop that adds to a real, or keeps its least or greatest value.
#include "compiler/infer/ir_reader.hpp"

namespace dcl::infer {
namespace {

llvm::Value* without_casts(llvm::Value* value) {
  while (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

/// How a real is made from its first two operands.
std::optional<reduction> reduction_in(const llvm::Instruction& made) {
  if (!made.getType()->isFloatTy() && !made.getType()->isDoubleTy()) return std::nullopt;
  if (made.getOpcode() == llvm::Instruction::FAdd) return reduction::add;
  const std::string name = callee_name(made);
  if (name == "fmin" || name == "min" || name.starts_with("ptx_min_")) return reduction::min;
  if (name == "fmax" || name == "max" || name.starts_with("ptx_max_")) return reduction::max;
  return std::nullopt;
}

/// Whether the loop ends just when the swap has found what it expected, and does nothing else.
bool repeats_until_success(const llvm::Loop& loop, llvm::CallInst& swap, llvm::Value*& test) {
  llvm::BasicBlock* last = loop.getExitingBlock();
  auto* branch =
      last != nullptr ? llvm::dyn_cast<llvm::BranchInst>(last->getTerminator()) : nullptr;
  auto* compare =
      branch != nullptr ? llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition()) : nullptr;
  if (compare == nullptr || !compare->isEquality() || !compare->hasOneUse()) return false;
  test = compare;
  const std::set compared{without_casts(compare->getOperand(0)),
                          without_casts(compare->getOperand(1))};
  if (compared != std::set<llvm::Value*>{&swap, without_casts(swap.getArgOperand(1))} ||
      loop.contains(branch->getSuccessor(compare->isTrueWhenEqual() ? 0 : 1)))
    return false;
  return std::ranges::all_of(loop.blocks(), [&](llvm::BasicBlock* block) {
    return (block == last || block->getUniqueSuccessor() != nullptr) &&
           std::ranges::all_of(*block, [&](llvm::Instruction& each) {
             return &each == &swap || llvm::isa<llvm::LoadInst>(each) || reduction_in(each) ||
                    !each.mayWriteToMemory();
           });
  });
}

/// A load and the swap may each have their own copy of one sum.
bool is_same_value(llvm::Value* a, llvm::Value* b) {
  auto* first = llvm::dyn_cast<llvm::Instruction>(a);
  auto* second = llvm::dyn_cast<llvm::Instruction>(b);
  return a == b || (first != nullptr && second != nullptr && first->isSameOperationAs(second) &&
                    llvm::isa<llvm::GetElementPtrInst, llvm::CastInst>(first) &&
                    std::equal(first->value_op_begin(), first->value_op_end(),
                               second->value_op_begin(), is_same_value));
}

} // namespace

std::optional<reducing_loop> as_reducing_loop(llvm::CallInst& swap, const llvm::LoopInfo& loops) {
  const llvm::Loop* loop = loops.getLoopFor(swap.getParent());
  llvm::Value* test = nullptr;
  if (loop == nullptr || !repeats_until_success(*loop, swap, test)) return std::nullopt;
  llvm::Value* expected = without_casts(swap.getArgOperand(1));
  auto* result = llvm::dyn_cast<llvm::Instruction>(without_casts(swap.getArgOperand(2)));
  const std::optional<reduction> combined =
      result != nullptr ? reduction_in(*result) : std::nullopt;
  if (!combined || (without_casts(result->getOperand(0)) == expected) ==
                       (without_casts(result->getOperand(1)) == expected))
    return std::nullopt;

  // All that holds the element's old value, which must serve the swap alone.
  std::vector<llvm::Value*> olds{&swap};
  std::vector<llvm::Value*> loads;
  add_once(olds, expected);
  for (std::size_t i = 0; i < olds.size(); ++i) {
    llvm::Value* old = olds[i];
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(old)) {
      if (!is_same_value(load->getPointerOperand(), swap.getArgOperand(0))) return std::nullopt;
      loads.push_back(load);
    } else if (llvm::isa<llvm::PHINode, llvm::BitCastInst>(old)) {
      for (llvm::Value* from : llvm::cast<llvm::User>(old)->operand_values()) add_once(olds, from);
    } else if (old != &swap) {
      return std::nullopt;
    }
    for (llvm::Value* user : old->users()) {
      if (user != result && user != test) add_once(olds, user);
    }
  }
  llvm::Value* added = result->getOperand(without_casts(result->getOperand(0)) == expected ? 1 : 0);
  if (holds(olds, added) || !result->hasOneUse() || !swap.getArgOperand(2)->hasOneUse())
    return std::nullopt;
  return reducing_loop{loads, *combined,
                       result->getType()->isDoubleTy() ? scalar::f64 : scalar::f32};
}

} // namespace dcl::infer
