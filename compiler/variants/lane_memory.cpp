// The part of lane_writer that reaches memory, and that falls back on one lane at a time.
#include "compiler/variants/calls.hpp"
#include "compiler/variants/lane_writer.hpp"

namespace dcl::variants {

components lane_writer::accessed(llvm::Instruction& scalar) {
  llvm::Type* type = llvm::getLoadStoreType(&scalar);
  llvm::Type* vector = wide_type(type);
  const int bytes = static_cast<int>(vector->getScalarSizeInBits() / 8);
  if (bytes == 0 || llvm::getLoadStoreAlignment(&scalar) < bytes) return lane_by_lane(scalar);

  llvm::Value* pointer = llvm::getLoadStorePointerOperand(&scalar);
  const lane_value start = value_of(pointer);
  llvm::Value* addresses = wide(pointer).front();
  llvm::Type* bits = wide_type(at_.getIntNTy(8 * bytes));
  const lane_library::element of{bytes,
                                 ir::space_qualifier(pointer->getType()->getPointerAddressSpace())};
  const bool is_stepped = start.first != nullptr;
  const bool is_load = llvm::isa<llvm::LoadInst>(scalar);
  const components stored = is_load ? components{} : wide(scalar.getOperand(0));
  components loaded;
  for (unsigned i = 0; i < components_in(type); ++i) {
    const std::uint64_t offset = std::uint64_t{i} * bytes;
    llvm::SmallVector<llvm::Value*> arguments;
    if (is_stepped) {
      arguments = {at_.CreateConstGEP1_64(at_.getInt8Ty(), start.first, offset),
                   at_.getInt64(known_.shape_of(pointer).stride), start.is_right};
    }
    arguments.append(
        {at_.CreateAdd(addresses, llvm::ConstantInt::get(addresses->getType(), offset)), mask_});
    if (is_load) {
      const std::string function = is_stepped ? library_.load(of) : library_.gather(of);
      loaded.push_back(
          at_.CreateBitCast(call_outside(at_, function, bits, arguments, effect::reads), vector));
    } else {
      arguments.push_back(at_.CreateBitCast(stored[i], bits));
      call_outside(at_, is_stepped ? library_.store(of) : library_.scatter(of), at_.getVoidTy(),
                   arguments, effect::writes);
    }
  }
  return loaded;
}

/// A loop keeps the text short, and the driver may still find vectors in it.
components lane_writer::lane_by_lane(llvm::Instruction& scalar) {
  // Memory holds no vector of truth values.
  const auto storable = [&](llvm::Type* of) {
    return wide_type(of->isIntOrIntVectorTy(1) ? at_.getInt8Ty() : of);
  };
  const auto spilled = [&](llvm::Value* lanes) {
    llvm::AllocaInst* array = variable(storable(lanes->getType()));
    at_.CreateStore(at_.CreateZExtOrBitCast(lanes, array->getAllocatedType()), array);
    return array;
  };
  llvm::SmallVector<llvm::SmallVector<llvm::AllocaInst*>> operands;
  for (llvm::Value* operand : scalar.operand_values()) {
    auto& arrays = operands.emplace_back();
    for (llvm::Value* lanes : value_of(operand).wide) arrays.push_back(spilled(lanes));
  }
  llvm::SmallVector<llvm::AllocaInst*> results;
  llvm::Type* type = scalar.getType();
  for (unsigned i = 0; !scalar.use_empty() && i < components_in(type); ++i)
    results.push_back(spilled(llvm::Constant::getNullValue(wide_type(type))));
  llvm::AllocaInst* mask = is_masked_ || scalar.mayReadOrWriteMemory() ? spilled(mask_) : nullptr;

  llvm::BasicBlock* before = at_.GetInsertBlock();
  const auto block = [&] {
    return llvm::BasicBlock::Create(at_.getContext(), "", before->getParent());
  };
  llvm::BasicBlock* top = block();
  llvm::BasicBlock* body = block();
  llvm::BasicBlock* bottom = block();
  llvm::BasicBlock* after = block();
  at_.CreateBr(top);
  at_.SetInsertPoint(top);
  llvm::PHINode* lane = at_.CreatePHI(at_.getInt64Ty(), 2);
  const auto element_of = [](const llvm::AllocaInst* array) {
    return array->getAllocatedType()->getScalarType();
  };
  const auto place_in = [&](llvm::AllocaInst* array) {
    return at_.CreateGEP(element_of(array), array, lane);
  };
  const auto read = [&](llvm::AllocaInst* array, llvm::Type* as) {
    llvm::Value* held = at_.CreateLoad(element_of(array), place_in(array));
    return as->isPointerTy() ? at_.CreateIntToPtr(held, as) : at_.CreateTruncOrBitCast(held, as);
  };
  at_.CreateCondBr(mask != nullptr ? read(mask, at_.getInt1Ty()) : at_.getTrue(), body, bottom);

  at_.SetInsertPoint(body);
  llvm::Instruction* copy = scalar.clone();
  for (llvm::Use& operand : copy->operands()) {
    const auto& arrays = operands[operand.getOperandNo()];
    llvm::Type* of = operand->getType();
    llvm::Value* own = arrays.empty() ? value_of(operand).first : llvm::PoisonValue::get(of);
    for (unsigned i = 0; i < arrays.size(); ++i) {
      llvm::Value* part = read(arrays[i], of->getScalarType());
      own = of->isVectorTy() ? at_.CreateInsertElement(own, part, i) : part;
    }
    operand = own;
  }
  at_.Insert(copy);
  for (unsigned i = 0; i < results.size(); ++i) {
    llvm::Value* part = type->isVectorTy() ? at_.CreateExtractElement(copy, i) : copy;
    at_.CreateStore(type->isPointerTy() ? at_.CreatePtrToInt(part, at_.getInt64Ty())
                                        : at_.CreateZExtOrBitCast(part, element_of(results[i])),
                    place_in(results[i]));
  }
  at_.CreateBr(bottom);

  at_.SetInsertPoint(bottom);
  llvm::Value* next = at_.CreateAdd(lane, at_.getInt64(1));
  lane->addIncoming(at_.getInt64(0), before);
  lane->addIncoming(next, bottom);
  at_.CreateCondBr(at_.CreateICmpULT(next, at_.getInt64(width_)), top, after);

  at_.SetInsertPoint(after);
  components all;
  for (llvm::AllocaInst* array : results)
    all.push_back(at_.CreateTruncOrBitCast(at_.CreateLoad(array->getAllocatedType(), array),
                                           wide_type(type)));
  return all;
}

} // namespace dcl::variants
