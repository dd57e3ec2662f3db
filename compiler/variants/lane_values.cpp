// The part of lane_writer that keeps values, and writes arithmetic.
#include "compiler/variants/calls.hpp"
#include "compiler/variants/lane_writer.hpp"
#include "core/errors.hpp"

namespace dcl::variants {

using opcode = llvm::Instruction;

llvm::Type* lane_writer::wide_type(llvm::Type* scalar) const {
  llvm::Type* one = scalar->isPointerTy() ? at_.getInt64Ty() : scalar->getScalarType();
  const unsigned bits = one->getPrimitiveSizeInBits();
  const bool is_plain_integer =
      one->isIntegerTy() && llvm::is_contained({1U, 8U, 16U, 32U, 64U}, bits);
  if (!is_plain_integer && !one->isFloatTy() && !one->isDoubleTy())
    throw input_error("it has values of a type that OpenCL has no vectors of");
  return llvm::FixedVectorType::get(one, width_);
}

unsigned lane_writer::components_in(const llvm::Type* scalar) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(scalar);
  return vector != nullptr ? vector->getNumElements() : scalar->isVoidTy() ? 0 : 1;
}

lane_value lane_writer::value_of(llvm::Value* scalar) {
  return llvm::isa<llvm::Instruction>(scalar) ? values_.at(scalar)
                                              : lane_value{scalar, at_.getTrue()};
}

components lane_writer::wide(llvm::Value* scalar) {
  const lane_value held = value_of(scalar);
  if (!held.wide.empty()) return held.wide;
  llvm::Type* type = scalar->getType();
  llvm::Type* one = wide_type(type)->getScalarType();
  components all;
  for (unsigned i = 0; i < components_in(type); ++i) {
    llvm::Value* part = type->isPointerTy()  ? at_.CreatePtrToInt(held.first, one)
                        : type->isVectorTy() ? at_.CreateExtractElement(held.first, i)
                                             : held.first;
    // PoCL cannot find a local array's address inside a constant vector. The offset is always 0.
    if ((llvm::isa<llvm::ConstantExpr>(part) && one->isIntegerTy()) ||
        (type->isPointerTy() && ir::space_qualifier(type->getPointerAddressSpace()) == "local ")) {
      part = at_.CreateAdd(
          part, at_.CreateTrunc(call_outside(at_, "get_global_offset(uint)", at_.getInt64Ty(),
                                             {at_.getInt32(0)}, effect::none),
                                one));
    }
    all.push_back(at_.CreateVectorSplat(width_, part));
  }
  return all;
}

llvm::Value* lane_writer::any(llvm::Value* mask) {
  return call_outside(at_, "dcl_lanes_any", at_.getInt1Ty(), {mask}, effect::none);
}

llvm::AllocaInst* lane_writer::variable(llvm::Type* of) {
  llvm::BasicBlock& start = at_.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&start, start.begin()).CreateAlloca(of);
}

llvm::Constant* lane_writer::steps(llvm::Type* integer, std::int64_t stride) const {
  llvm::SmallVector<llvm::Constant*> all;
  for (int lane = 0; lane < width_; ++lane)
    all.push_back(llvm::ConstantInt::getSigned(integer, lane * stride));
  return llvm::ConstantVector::get(all);
}

llvm::Instruction* lane_writer::for_first_lane(llvm::Instruction& scalar) {
  llvm::Instruction* copy = scalar.clone();
  for (llvm::Use& operand : copy->operands()) operand = value_of(operand).first;
  return at_.Insert(copy);
}

void lane_writer::write(llvm::Instruction& scalar, llvm::Value* mask, bool is_masked) {
  mask_ = mask;
  is_masked_ = is_masked;
  const lane_shape shape = known_.shape_of(&scalar);
  if (shape.is_uniform()) return define(&scalar, {for_first_lane(scalar), at_.getTrue()});
  if (callee_of(scalar).name == lane_function)
    return define(&scalar, {at_.getInt64(0), at_.getTrue(), {steps(at_.getInt64Ty(), 1)}});
  lane_value made{.wide = computed(scalar)};
  if (shape.is_stepped()) find_first_lane(scalar, made);
  define(&scalar, std::move(made));
}

void lane_writer::find_first_lane(llvm::Instruction& scalar, lane_value& made) {
  const std::int64_t stride = known_.shape_of(&scalar).stride;
  if (!keeps_stride(scalar, known_)) {
    llvm::Value* lanes = made.wide.front();
    llvm::Value* first = at_.CreateExtractElement(lanes, std::uint64_t{0});
    llvm::Value* expected =
        at_.CreateAdd(at_.CreateVectorSplat(width_, first), steps(first->getType(), stride));
    made.is_right =
        at_.CreateNot(any(at_.CreateSExt(at_.CreateICmpNE(lanes, expected), mask_->getType())));
    made.first = at_.CreateBitOrPointerCast(first, scalar.getType());
    return;
  }
  llvm::Instruction* first = for_first_lane(scalar);
  first->dropPoisonGeneratingFlags();
  made.first = first;
  made.is_right = at_.getTrue();
  for (llvm::Value* operand : scalar.operand_values())
    made.is_right = at_.CreateAnd(made.is_right, value_of(operand).is_right);
  llvm::Value* narrow = first->getOperand(0);
  if (!scalar.isCast() || !narrow->getType()->isIntegerTy(32) || stride == 0) return;
  const bool is_signed = llvm::isa<llvm::SExtInst>(scalar);
  const std::int64_t edge =
      stride > 0 ? (is_signed ? INT32_MAX : UINT32_MAX) : (is_signed ? INT32_MIN : 0);
  using is = llvm::CmpInst;
  const is::Predicate within = stride > 0 ? is::ICMP_ULE : is::ICMP_UGE;
  made.is_right = at_.CreateAnd(
      made.is_right, at_.CreateICmp(is_signed ? is::getSignedPredicate(within) : within, narrow,
                                    at_.getInt32(edge - stride * (width_ - 1))));
}

components lane_writer::computed(llvm::Instruction& scalar) {
  if (auto* call = llvm::dyn_cast<llvm::CallInst>(&scalar)) return called(*call);
  if (auto* offset = llvm::dyn_cast<llvm::GetElementPtrInst>(&scalar)) return {address(*offset)};
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(scalar)) return accessed(scalar);
  if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst, llvm::ShuffleVectorInst>(scalar))
    return rearranged(scalar);
  const unsigned count = components_in(scalar.getType());
  const bool is_arithmetic_on_truth =
      scalar.isBinaryOp() && scalar.getType()->isIntOrIntVectorTy(1) && !scalar.isBitwiseLogicOp();
  if (is_arithmetic_on_truth || scalar.getOpcode() == opcode::FRem ||
      (scalar.isCast() && components_in(scalar.getOperand(0)->getType()) != count))
    return lane_by_lane(scalar);

  llvm::SmallVector<components> operands;
  for (llvm::Value* operand : scalar.operand_values()) {
    const bool stays_scalar = llvm::isa<llvm::SelectInst>(scalar) && operands.empty() &&
                              !operand->getType()->isVectorTy() && known_.is_uniform(operand);
    operands.push_back(stays_scalar ? components{value_of(operand).first} : wide(operand));
  }
  components all;
  for (unsigned i = 0; i < count; ++i) {
    components own;
    for (const components& operand : operands) own.push_back(operand[i % operand.size()]);
    all.push_back(component(scalar, own));
  }
  return all;
}

llvm::Value* lane_writer::component(llvm::Instruction& scalar,
                                    llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Type* type = wide_type(scalar.getType());
  if (const auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&scalar)) {
    llvm::Value* right = operands[1];
    // An idle lane must not trap.
    if (scalar.isIntDivRem() && !llvm::isa<llvm::Constant>(right))
      right = at_.CreateSelect(at_.CreateIsNeg(mask_), right, llvm::ConstantInt::get(type, 1));
    return at_.CreateBinOp(binary->getOpcode(), operands[0], right);
  }
  if (const auto* test = llvm::dyn_cast<llvm::CmpInst>(&scalar))
    return at_.CreateCmp(test->getPredicate(), operands[0], operands[1]);
  switch (scalar.getOpcode()) {
    case opcode::FNeg: return at_.CreateFNeg(operands[0]);
    case opcode::Freeze: return operands[0];
    case opcode::Select:
      if (type != operands[0]->getType())
        return at_.CreateSelect(operands[0], operands[1], operands[2]);
      return at_.CreateOr(at_.CreateAnd(operands[0], operands[1]),
                          at_.CreateAnd(at_.CreateNot(operands[0]), operands[2]));
    case opcode::PtrToInt:
    case opcode::IntToPtr: return at_.CreateZExtOrTrunc(operands[0], type);
    default: break;
  }
  if (!scalar.isCast() || llvm::isa<llvm::AddrSpaceCastInst>(scalar)) ir::cannot_write(scalar);
  return at_.CreateCast(llvm::cast<llvm::CastInst>(scalar).getOpcode(), operands[0], type);
}

components lane_writer::rearranged(llvm::Instruction& scalar) {
  components all = wide(scalar.getOperand(0));
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&scalar)) {
    all.append(wide(scalar.getOperand(1)));
    components chosen;
    for (const int i : shuffle->getShuffleMask()) chosen.push_back(all[std::max(i, 0)]);
    return chosen;
  }
  llvm::Value* index = wide(scalar.getOperand(scalar.getNumOperands() - 1)).front();
  const bool inserts = llvm::isa<llvm::InsertElementInst>(scalar);
  llvm::Value* one = inserts ? wide(scalar.getOperand(1)).front() : all.front();
  for (unsigned i = 0; i < all.size(); ++i) {
    llvm::Value* is_this = at_.CreateICmpEQ(index, llvm::ConstantInt::get(index->getType(), i));
    llvm::Value*& changed = inserts ? all[i] : one;
    changed = at_.CreateSelect(is_this, inserts ? one : all[i], changed);
  }
  return inserts ? all : components{one};
}

llvm::Value* lane_writer::address(llvm::GetElementPtrInst& offset) {
  llvm::MapVector<llvm::Value*, llvm::APInt> scaled;
  llvm::APInt fixed(64, 0);
  if (!offset.collectOffset(offset.getModule()->getDataLayout(), 64, scaled, fixed))
    ir::cannot_write(offset);
  llvm::Type* type = wide_type(offset.getType());
  llvm::Value* sum =
      at_.CreateAdd(wide(offset.getPointerOperand()).front(), llvm::ConstantInt::get(type, fixed));
  for (const auto& [index, scale] : scaled) {
    sum = at_.CreateAdd(sum, at_.CreateMul(at_.CreateSExtOrTrunc(wide(index).front(), type),
                                           llvm::ConstantInt::get(type, scale)));
  }
  return sum;
}

} // namespace dcl::variants
