#include "compiler/instrument/reach.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "compiler/instrument/guards.hpp"

namespace dcl::instrument {
namespace {

std::vector<llvm::Value*> objects_of(llvm::Function& kernel) {
  std::vector<llvm::Value*> all;
  for (llvm::Argument& each : kernel.args()) {
    if (each.getType()->isPointerTy()) all.push_back(&each);
  }
  for (llvm::GlobalVariable& each : kernel.getParent()->globals()) all.push_back(&each);
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    if (llvm::isa<llvm::AllocaInst>(each)) all.push_back(&each);
  }
  return all;
}

bool lies_within_array(const accesses::memory_access& made) {
  if (made.index != nullptr || made.count != nullptr) return false;
  llvm::APInt offset(64, 0);
  const llvm::Value* start = made.pointer()->stripAndAccumulateConstantOffsets(
      made.at->getModule()->getDataLayout(), offset, true);
  return llvm::isa<llvm::Argument, llvm::GlobalVariable, llvm::AllocaInst>(start) &&
         !offset.isNegative() &&
         offset.getZExtValue() + made.bytes <= bytes_of_array(*start).value_or(0);
}

} // namespace

std::vector<reach> reaches_of(llvm::Function& kernel) {
  const std::vector<llvm::Value*> objects = objects_of(kernel);
  std::vector<reach> all;
  for (const accesses::memory_access& made : accesses::memory_accesses(kernel)) {
    reach& found = all.emplace_back(reach{made});
    const accesses::pointer_origins origins = accesses::origins_of(made.pointer());
    for (llvm::Value* object : objects) {
      if (origins.has_unknown ? object->getType() == made.pointer()->getType()
                              : origins.objects.contains(object))
        (is_buffer(*object) ? found.buffers : found.arrays).push_back(object);
    }
    found.is_safe = lies_within_array(made);
  }
  return all;
}

} // namespace dcl::instrument
