#include "compiler/ptx/provenance.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include <deque>

#include "compiler/ptx/placeholders.hpp"

namespace dcl::ptx {
namespace {

using kind = origin::kind;

origin either(const origin& a, const origin& b) {
  if (a == b || b.is <= kind::zero) return a.is == kind::unseen ? b : a;
  if (a.is <= kind::zero) return b;
  return {std::max(a.is, b.is) <= kind::loaded ? kind::loaded : kind::tangled};
}

bool is_plain(const origin& of) { return of.is <= kind::loaded; }

} // namespace

provenance::provenance(llvm::Function& kernel, const std::vector<memory_object>& objects)
    : objects_(objects), escapes_(objects.size()) {
  std::deque<const llvm::Instruction*> left;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&kernel)) {
    for (const llvm::Instruction& one : *block) left.push_back(&one);
  }
  for (; !left.empty(); left.pop_front()) {
    const llvm::Instruction* one = left.front();
    const origin before = of(one);
    const origin after = either(before, derive(*one));
    if (after == before) continue;
    origins_[one] = after;
    for (const llvm::User* user : one->users()) left.push_back(llvm::cast<llvm::Instruction>(user));
  }

  for (const llvm::Instruction& one : llvm::instructions(kernel)) {
    for (const llvm::Use& use : one.operands()) {
      const origin used = of(use.get());
      if (used.is != kind::object) continue;
      const bool is_kept = is_call_of(&one, access_placeholder)
                               ? use.getOperandNo() == address_operand
                               : of(&one) == used || of(&one).is == kind::number;
      if (!is_kept) escapes_[used.object] = true;
    }
  }
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (objects[i].is_in_table) escapes_[i] = true;
  }
}

origin provenance::of(const llvm::Value* integer) const {
  if (!llvm::isa<llvm::Instruction>(integer)) {
    const auto* fixed = llvm::dyn_cast<llvm::Constant>(integer);
    const bool is_zero =
        fixed != nullptr && (fixed->isNullValue() || llvm::isa<llvm::UndefValue>(fixed));
    return {is_zero ? kind::zero : kind::number};
  }
  const auto found = origins_.find(integer);
  return found == origins_.end() ? origin{} : found->second;
}

origin provenance::derive(const llvm::Instruction& one) const {
  if (is_call_of(&one, address_placeholder)) {
    const std::size_t object = index_in(&one);
    if (objects_[object].lives == memory_object::home::global_argument) return {kind::global};
    return {kind::object, object};
  }
  if (is_call_of(&one, pointer_placeholder)) return of(one.getOperand(0));
  switch (one.getOpcode()) {
    case llvm::Instruction::PHI: {
      origin any;
      for (const llvm::Value* incoming : one.operand_values()) any = either(any, of(incoming));
      return any;
    }
    case llvm::Instruction::Select: return either(of(one.getOperand(1)), of(one.getOperand(2)));
    case llvm::Instruction::ICmp: return {kind::number};
    case llvm::Instruction::Trunc:
      if (one.getType()->getScalarSizeInBits() < 32) return derive_other(one);
      [[fallthrough]];
    case llvm::Instruction::ZExt:
    case llvm::Instruction::SExt: return of(one.getOperand(0));
    case llvm::Instruction::Add:
    case llvm::Instruction::Sub:
    case llvm::Instruction::And:
    case llvm::Instruction::Or: return derive_binary(one);
    default: return derive_other(one);
  }
}

origin provenance::derive_binary(const llvm::Instruction& one) const {
  const origin a = of(one.getOperand(0));
  const origin b = of(one.getOperand(1));
  if (a.is == kind::unseen || b.is == kind::unseen) return {};
  if (is_plain(a) && is_plain(b)) return {std::max({a.is, b.is, kind::number})};
  const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(one.getOperand(1));
  switch (one.getOpcode()) {
    case llvm::Instruction::Sub:
      if (a.is_address() && a == b) return {kind::number};
      // What is loaded might be an address, and the difference an offset for another.
      return b.is <= kind::number ? a : origin{kind::tangled};
    case llvm::Instruction::And:
      // A small mask tests the alignment, and a large one changes it.
      if (fixed == nullptr) return {kind::tangled};
      return fixed->getValue().ult(4096) ? origin{kind::number} : a;
    default: return is_plain(a) ? b : (is_plain(b) ? a : origin{kind::tangled});
  }
}

origin provenance::derive_other(const llvm::Instruction& one) const {
  if (is_call_of(&one, access_placeholder)) return {kind::loaded};
  for (const llvm::Value* operand : one.operand_values()) {
    if (!is_plain(of(operand))) return {kind::tangled};
  }
  const bool is_read = one.mayReadFromMemory() || llvm::isa<llvm::ExtractElementInst>(one);
  return {is_read ? kind::loaded : kind::number};
}

} // namespace dcl::ptx
