#include "compiler/variants/constant_products.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <map>
#include <set>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/variants/calls.hpp"

namespace dcl::variants {
namespace {

/// The most that may be found out about a value, on any path and in any copy of its code.
enum class known : std::uint8_t { never, as_zero, as_constant };

bool is_multiply_add(const llvm::Instruction& each) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&each);
  return intrinsic != nullptr ? intrinsic->getIntrinsicID() == llvm::Intrinsic::fmuladd
                              : callee_of(each).name == "mad";
}

bool is_power_of_two(llvm::Value* factor) {
  const llvm::APFloat* real = nullptr;
  return llvm::PatternMatch::match(factor, llvm::PatternMatch::m_APFloat(real)) &&
         real->getExactInverse(nullptr);
}

class folding {
public:
  explicit folding(llvm::Function& kernel) : before_(kernel), loops_(before_) {
    const llvm::ReversePostOrderTraversal<llvm::Function*> order(&kernel);
    while (std::exchange(has_grown_, false)) {
      for (llvm::BasicBlock* block : order) {
        for (llvm::Instruction& each : *block) visit(each);
      }
    }
  }

  [[nodiscard]] known of(const llvm::Value* value) const {
    if (llvm::isa<llvm::UndefValue>(value)) return known::never;
    if (const auto* literal = llvm::dyn_cast<llvm::Constant>(value))
      return literal->isZeroValue() ? known::as_zero : known::as_constant;
    const auto found = values_.find(value);
    return found != values_.end() ? found->second : known::never;
  }

private:
  void raise(known& old, known fresh) {
    has_grown_ = has_grown_ || fresh > old;
    old = std::max(old, fresh);
  }

  void visit(llvm::Instruction& each) {
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&each))
      return keep(store->getPointerOperand(), of(store->getValueOperand()));
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&each))
      return keep(copy->getRawDest(), held_at(copy->getRawSource()));
    if (auto* fill = llvm::dyn_cast<llvm::MemSetInst>(&each))
      return keep(fill->getRawDest(), of(fill->getValue()));
    raise(values_[&each], result_of(each));
    if (llvm::isa<llvm::ICmpInst>(each) && of(&each) != known::never)
      has_grown_ = counted_.insert(loops_.getLoopFor(each.getParent())).second || has_grown_;
  }

  void keep(llvm::Value* pointer, known value) {
    for (const llvm::Value* object : accesses::origins_of(pointer).objects) {
      // Tiles are padded with zeros, which no optimiser follows through a barrier.
      if (value == known::as_constant || llvm::isa<llvm::AllocaInst>(object))
        raise(contents_[object], value);
    }
  }

  known held_at(llvm::Value* pointer) {
    known most = known::never;
    for (const llvm::Value* object : accesses::origins_of(pointer).objects) {
      const auto* table = llvm::dyn_cast<llvm::GlobalVariable>(object);
      const bool is_table = table != nullptr && table->isConstant();
      most = std::max(most, is_table ? of(pointer) : contents_[object]);
    }
    return most;
  }

  /// Any loop may have its first pass peeled off, and a counted one may be unrolled whole.
  [[nodiscard]] known joined(const llvm::PHINode& phi) const {
    const llvm::Loop* loop = loops_.getLoopFor(phi.getParent());
    const bool skips_back_edges = loops_.isLoopHeader(phi.getParent()) && !counted_.contains(loop);
    known most = known::never;
    for (const llvm::Use& source : phi.incoming_values()) {
      if (!skips_back_edges || !loop->contains(phi.getIncomingBlock(source)))
        most = std::max(most, of(source));
    }
    return most;
  }

  known result_of(llvm::Instruction& each) {
    const auto operand = [&](unsigned i) { return of(each.getOperand(i)); };
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&each)) return joined(*phi);
    if (llvm::isa<llvm::LoadInst>(each)) return held_at(each.getOperand(0));
    if (llvm::isa<llvm::SelectInst>(each)) return std::max(operand(1), operand(2));
    // A variant takes a vector apart, so one constant component is enough.
    if (llvm::isa<llvm::InsertElementInst, llvm::ShuffleVectorInst>(each))
      return std::max(operand(0), operand(1));
    if (llvm::isa<llvm::ExtractElementInst>(each)) return operand(0);
    if (llvm::isa<llvm::AllocaInst>(each)) return known::never;

    // PoCL compiles a kernel for its local size, and may unroll the loop over a group.
    const std::string name = callee_of(each).name;
    if (name.starts_with("get_local_") || name == "get_work_dim") return known::as_constant;
    if (name.starts_with("get_")) return known::never;
    if (is_vector_move(name) && each.getType()->isVoidTy()) keep(each.getOperand(2), operand(0));
    if (is_vector_move(name)) return held_at(each.getOperand(each.getNumOperands() - 2));
    return calculated(each);
  }

  [[nodiscard]] known calculated(const llvm::Instruction& each) const {
    const auto operand = [&](unsigned i) { return of(each.getOperand(i)); };
    known least = known::as_constant;
    known most = known::as_zero;
    for (const llvm::Value* one : each.operand_values()) {
      least = std::min(least, of(one));
      most = std::max(most, of(one));
    }
    if (least == known::never || each.getOpcode() == llvm::Instruction::FMul) return least;
    return is_multiply_add(each) ? std::max(std::min(operand(0), operand(1)), operand(2)) : most;
  }

  llvm::DominatorTree before_;
  llvm::LoopInfo loops_;
  std::map<const llvm::Value*, known> values_;
  /// By variable or buffer.
  std::map<const llvm::Value*, known> contents_;
  /// Those that compare integers which may be known.
  std::set<const llvm::Loop*> counted_;
  bool has_grown_ = true;
};

} // namespace

bool may_fold_products(llvm::Function& kernel) {
  const folding found(kernel);
  return llvm::any_of(llvm::instructions(kernel), [&](llvm::Instruction& each) {
    if (!is_multiply_add(each)) return false;
    const std::array factors{each.getOperand(0), each.getOperand(1)};
    const auto is_literal = [](llvm::Value* factor) { return llvm::isa<llvm::Constant>(factor); };
    const auto may_round = [&](llvm::Value* factor) {
      return found.of(factor) == known::as_constant && !is_power_of_two(factor);
    };
    // Two literals are folded in every form.
    return llvm::all_of(factors, may_round) && !llvm::all_of(factors, is_literal);
  });
}

} // namespace dcl::variants
