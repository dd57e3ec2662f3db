#include "compiler/ptx/group_flags.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/ptx/divergence.hpp"

namespace dcl::ptx {
namespace {

bool is_local_pointer(const llvm::Value* value) {
  return value->getType()->isPointerTy() &&
         value->getType()->getPointerAddressSpace() ==
             static_cast<unsigned>(accesses::memory_space::local);
}

/// A loop's counter counts as a constant, since the driver may unroll the loop.
bool is_made_of_constants(const llvm::Value* address) {
  std::set<const llvm::Value*> seen;
  for (std::vector left{address}; !left.empty();) {
    const llvm::Value* next = left.back();
    left.pop_back();
    if (llvm::isa<llvm::Constant>(next) || !seen.insert(next).second) continue;
    if (llvm::isa<llvm::Argument, llvm::LoadInst, llvm::CallInst>(next)) return false;
    llvm::append_range(left, llvm::cast<llvm::User>(next)->operand_values());
  }
  return true;
}

} // namespace

std::vector<llvm::StoreInst*> flag_stores_of(llvm::Function& kernel) {
  std::vector<llvm::StoreInst*> stores;
  // The driver leaves a variable alone if it is indexed, or passed to a function such as an atomic.
  std::set<const llvm::Value*> left_alone;
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    const bool is_call = llvm::isa<llvm::CallInst>(each) && !llvm::isa<llvm::IntrinsicInst>(each);
    if (!is_call && !llvm::isa<llvm::LoadInst, llvm::StoreInst>(each)) continue;
    auto* const store = llvm::dyn_cast<llvm::StoreInst>(&each);
    for (llvm::Value* address : llvm::make_filter_range(each.operand_values(), is_local_pointer)) {
      if (is_call || !is_made_of_constants(address)) {
        left_alone.insert(llvm::getUnderlyingObject(address, 0));
      } else if (store != nullptr && !store->isVolatile()) {
        stores.push_back(store);
      }
    }
  }
  if (stores.empty()) return stores;
  const std::set<const llvm::BasicBlock*> divergent = divergent_blocks(kernel);
  std::erase_if(stores, [&](const llvm::StoreInst* store) {
    return divergent.contains(store->getParent()) ||
           left_alone.contains(llvm::getUnderlyingObject(store->getPointerOperand(), 0));
  });
  return stores;
}

} // namespace dcl::ptx
