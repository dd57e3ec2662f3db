#include "compiler/variants/traits.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/variants/calls.hpp"

namespace dcl::variants {
namespace {

bool is_real(const llvm::Value* value) { return value->getType()->isFPOrFPVectorTy(); }

} // namespace

std::string sign_of_order(llvm::Function& kernel) {
  for (const llvm::Instruction& each : llvm::instructions(kernel)) {
    if (callee_of(each).name == "printf") return "it prints";
  }
  for (const accesses::memory_access& made : accesses::memory_accesses(kernel)) {
    if (made.is == accesses::memory_access::kind::atomic &&
        (!made.at->use_empty() || made.operation.ends_with("xchg")))
      return "the order of its atomics may show in its results";
    if (made.at->isVolatile() && made.space() != accesses::memory_space::private_memory)
      return "its work-items may wait for each other through volatile memory";
  }
  return "";
}

bool sees_groups(const llvm::Function& kernel) {
  if (kernel.getMetadata("reqd_work_group_size") != nullptr) return true;
  const auto is_local = [](const llvm::Value* value) {
    return value->getType()->isPointerTy() &&
           value->getType()->getPointerAddressSpace() ==
               static_cast<unsigned>(accesses::memory_space::local);
  };
  return llvm::any_of(llvm::instructions(kernel), [&](const llvm::Instruction& each) {
    const std::string name = callee_of(each).name;
    return name.starts_with("get_local_") || name == "get_group_id" || name == "get_num_groups" ||
           is_sync_point(each) || llvm::any_of(each.operand_values(), is_local);
  });
}

bool does_real_arithmetic(const llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& each) {
    if (!is_real(&each) && llvm::none_of(each.operand_values(), is_real)) return false;
    if (llvm::isa<llvm::CallInst>(each)) return !is_vector_move(callee_of(each).name);
    return each.isBinaryOp() || each.isUnaryOp() || llvm::isa<llvm::FCmpInst>(each) ||
           (each.isCast() && !llvm::isa<llvm::BitCastInst>(each));
  });
}

} // namespace dcl::variants
