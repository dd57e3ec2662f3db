#include "compiler/variants/private_arrays.hpp"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/variants/calls.hpp"
#include "core/errors.hpp"

namespace dcl::variants {
namespace {

/// A CPU's driver keeps them on a thread's stack.
constexpr std::uint64_t most_bytes = 8192;

/// Returns false if the pointer is used in any other way than to reach aligned scalars.
bool find_accesses(llvm::Value& pointer, std::vector<llvm::Use*>& addresses) {
  return llvm::all_of(pointer.uses(), [&](llvm::Use& use) {
    llvm::User* user = use.getUser();
    if (llvm::isa<llvm::GetElementPtrInst>(user)) return find_accesses(*user, addresses);
    addresses.push_back(&use);
    return (llvm::isa<llvm::LoadInst>(user) ||
            (llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == 1)) &&
           !llvm::getLoadStoreType(user)->isVectorTy();
  });
}

/// 0 if the accesses differ.
std::uint64_t element_bytes(const std::vector<llvm::Use*>& addresses,
                            const llvm::DataLayout& layout) {
  std::set<std::uint64_t> sizes;
  for (const llvm::Use* address : addresses) {
    const std::uint64_t bytes = layout.getTypeStoreSize(llvm::getLoadStoreType(address->getUser()));
    const bool is_aligned = llvm::getLoadStoreAlignment(address->getUser()).value() % bytes == 0;
    sizes.insert(is_aligned ? bytes : 0);
  }
  return sizes.size() == 1 ? *sizes.begin() : 0;
}

llvm::Value* offset_in_array(llvm::IRBuilder<>& at, llvm::Value* pointer,
                             const llvm::DataLayout& layout) {
  llvm::MapVector<llvm::Value*, llvm::APInt> scaled;
  llvm::APInt fixed(64, 0);
  while (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer)) {
    step->collectOffset(layout, 64, scaled, fixed);
    pointer = step->getPointerOperand();
  }
  llvm::Value* offset = at.getInt(fixed);
  for (const auto& [index, scale] : scaled) {
    offset = at.CreateAdd(
        offset, at.CreateMul(at.CreateSExtOrTrunc(index, at.getInt64Ty()), at.getInt(scale)));
  }
  return offset;
}

void spread(llvm::AllocaInst& array, std::uint64_t bytes, int width) {
  const llvm::DataLayout& layout = array.getModule()->getDataLayout();
  llvm::IRBuilder<> at(&array);
  llvm::AllocaInst* all = at.CreateAlloca(llvm::ArrayType::get(at.getInt8Ty(), bytes * width));
  all->setAlignment(std::max(array.getAlign(), llvm::Align(64)));
  std::vector<llvm::Use*> addresses;
  const std::uint64_t element =
      find_accesses(array, addresses) ? element_bytes(addresses, layout) : 0;
  llvm::Value* own =
      at.CreateGEP(llvm::ArrayType::get(at.getInt8Ty(), element > 0 ? element : bytes), all,
                   call_outside(at, lane_function, at.getInt64Ty(), {}, effect::none));
  if (element == 0) return array.replaceAllUsesWith(own);
  for (llvm::Use* address : addresses) {
    at.SetInsertPoint(llvm::cast<llvm::Instruction>(address->getUser()));
    address->set(at.CreateGEP(llvm::ArrayType::get(at.getInt8Ty(), width), own,
                              offset_in_array(at, address->get(), layout)));
  }
}

} // namespace

void spread_private_arrays(llvm::Function& kernel, int width) {
  std::vector<llvm::AllocaInst*> arrays;
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    if (auto* array = llvm::dyn_cast<llvm::AllocaInst>(&each)) arrays.push_back(array);
  }
  std::uint64_t total = 0;
  for (llvm::AllocaInst* array : arrays) {
    const auto bits = array->getAllocationSizeInBits(kernel.getParent()->getDataLayout());
    const std::uint64_t bytes = bits ? llvm::alignTo(*bits / 8, array->getAlign()) : most_bytes + 1;
    total += bytes;
    if (total > most_bytes)
      throw input_error(fmt::format("it has over {} bytes of private arrays", most_bytes));
    spread(*array, bytes, width);
  }
}

} // namespace dcl::variants
