#include "compiler/accesses/narrow_lanes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include <optional>

namespace dcl::accesses {
namespace {

/// A lane of a vector, or with no lane a scalar.
struct lane_source {
  llvm::Value* value;
  std::optional<unsigned> lane;
};

unsigned lanes_of(const llvm::Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

lane_source source_of(llvm::Value* vector, unsigned lane) {
  if (auto* insert = llvm::dyn_cast<llvm::InsertElementInst>(vector)) {
    if (const auto* at = llvm::dyn_cast<llvm::ConstantInt>(insert->getOperand(2))) {
      return at->equalsInt(lane) ? lane_source{insert->getOperand(1), std::nullopt}
                                 : source_of(insert->getOperand(0), lane);
    }
  }
  auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(vector);
  if (shuffle == nullptr || shuffle->getMaskValue(lane) < 0) return {vector, lane};
  const auto chosen = static_cast<unsigned>(shuffle->getMaskValue(lane));
  const unsigned width = lanes_of(shuffle->getOperand(0));
  return source_of(shuffle->getOperand(chosen / width), chosen % width);
}

/// Whether the store puts back what has just been loaded there.
bool puts_back(const llvm::StoreInst& store, unsigned lane, const lane_source& from) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(from.value);
  if (load == nullptr || from.lane != lane ||
      load->getPointerOperand() != store.getPointerOperand())
    return false;
  const llvm::Instruction* between = load->getNextNode();
  while (between != nullptr && !between->mayWriteToMemory()) between = between->getNextNode();
  return between == &store;
}

void narrow(llvm::StoreInst& store) {
  llvm::Value* const vector = store.getValueOperand();
  std::vector<std::pair<unsigned, lane_source>> changed;
  for (unsigned lane = 0; lane < lanes_of(vector); ++lane) {
    const lane_source from = source_of(vector, lane);
    if (!puts_back(store, lane, from)) changed.emplace_back(lane, from);
  }
  if (changed.empty() || changed.size() == lanes_of(vector)) return;
  llvm::IRBuilder<> ir(&store);
  llvm::Type* const scalar = vector->getType()->getScalarType();
  for (const auto& [lane, from] : changed) {
    ir.CreateStore(from.lane ? ir.CreateExtractElement(from.value, *from.lane) : from.value,
                   ir.CreateConstGEP1_64(scalar, store.getPointerOperand(), lane),
                   store.isVolatile());
  }
  store.eraseFromParent();
  llvm::RecursivelyDeleteTriviallyDeadInstructions(vector);
}

void narrow(llvm::LoadInst& load) {
  auto* const lane =
      load.hasOneUse() ? llvm::dyn_cast<llvm::ExtractElementInst>(load.user_back()) : nullptr;
  if (lane == nullptr || !llvm::isa<llvm::ConstantInt>(lane->getIndexOperand())) return;
  llvm::IRBuilder<> ir(&load);
  llvm::Value* const pointer =
      ir.CreateGEP(lane->getType(), load.getPointerOperand(), lane->getIndexOperand());
  lane->replaceAllUsesWith(ir.CreateLoad(lane->getType(), pointer, load.isVolatile()));
  lane->eraseFromParent();
  load.eraseFromParent();
}

template <typename Access>
void narrow_all(llvm::Function& kernel) {
  std::vector<llvm::WeakVH> all;
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    if (llvm::isa<Access>(each) && llvm::getLoadStoreType(&each)->isVectorTy())
      all.emplace_back(&each);
  }
  for (llvm::Value* each : all) {
    if (each != nullptr) narrow(*llvm::cast<Access>(each));
  }
}

} // namespace

void narrow_lanes(llvm::Function& kernel) {
  narrow_all<llvm::StoreInst>(kernel);
  narrow_all<llvm::LoadInst>(kernel);
}

} // namespace dcl::accesses
