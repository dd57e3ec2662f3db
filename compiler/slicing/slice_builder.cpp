#include "compiler/slicing/slice_builder.hpp"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir/program_text.hpp"

namespace dcl::slicing {
namespace {

using opcode = llvm::Instruction;

bool is_word(const llvm::Value& value) {
  return value.getType()->isIntOrPtrTy() && width_of(value) <= 64;
}

} // namespace

int width_of(const llvm::Value& value) {
  return value.getType()->isIntegerTy() ? static_cast<int>(value.getType()->getIntegerBitWidth())
                                        : 64;
}

const llvm::Value* condition_of(const llvm::BasicBlock& block) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  return branch != nullptr && branch->isConditional() ? branch->getCondition() : nullptr;
}

bool slice_builder::is_followed(const llvm::Value& value) {
  return is_word(value) && llvm::isa<llvm::Operator>(value) && !llvm::isa<llvm::AllocaInst>(value);
}

int slice_builder::add(slice_instruction made) {
  program_.push_back(made);
  return static_cast<int>(program_.size()) - 1;
}

int slice_builder::stepped(int address, int index, std::int64_t scale) {
  const int wide = add({code::signed_resize, 64, index});
  return add({code::add, 64, address, add({code::multiply, 64, wide, constant(scale)})});
}

void slice_builder::define(const llvm::Value& value) {
  numbers_[&value] = holds(value) ? computed(value) : add({code::unknown, 64});
}

void slice_builder::define_constant(const llvm::Value& value) {
  if (has(&value)) return;
  if (const auto* made = llvm::dyn_cast<llvm::ConstantExpr>(&value)) {
    for (const llvm::Value* operand : made->operand_values()) define_constant(*operand);
  }
  define(value);
}

void slice_builder::start_block(const llvm::BasicBlock& block, std::int64_t exact_passes) {
  starts_[&block] = add({code::block, 0, -1, -1, exact_passes});
}

void slice_builder::add_jump(const llvm::BasicBlock& to, int condition, bool value) {
  targets_.emplace_back(add({code::jump, 0, condition, -1, value ? 1 : 0}), &to);
}

void slice_builder::add_moves(const llvm::BasicBlock& from, const llvm::BasicBlock& to,
                              const std::set<const llvm::Value*>& needed) {
  for (const llvm::PHINode& phi : to.phis()) {
    if (!needed.contains(&phi) || !holds(phi)) continue;
    phis_.emplace_back(add({code::move, 0, number_of(phi.getIncomingValueForBlock(&from))}), &phi);
  }
}

void slice_builder::link() {
  for (const auto& [jump, target] : targets_) program_[jump].b = starts_.at(target);
  for (const auto& [move, phi] : phis_) program_[move].b = number_of(phi);
}

bool slice_builder::holds(const llvm::Value& value) const { return is_word(value); }

int slice_builder::computed(const llvm::Value& value) {
  const int bits = width_of(value);
  if (const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(&value))
    return constant(fixed->getSExtValue(), bits);
  const auto* argument = llvm::dyn_cast<llvm::Argument>(&value);
  // Each array gets addresses of its own.
  if (llvm::isa<llvm::GlobalVariable>(value) ||
      (argument != nullptr && value.getType()->isPointerTy()))
    return constant(static_cast<std::int64_t>(program_.size() + 1) << 32U);
  if (argument != nullptr)
    return add({code::argument, bits, static_cast<int>(argument->getArgNo())});
  if (llvm::isa<llvm::PHINode>(value)) return add({code::phi, bits});
  if (llvm::isa<llvm::LoadInst, llvm::ExtractElementInst>(value))
    return part_of_argument(llvm::cast<llvm::Instruction>(value), bits);
  if (const auto* made = llvm::dyn_cast<llvm::CallInst>(&value)) return call(*made, bits);
  if (const auto* made = llvm::dyn_cast<llvm::ICmpInst>(&value)) return comparison(*made);
  if (const auto* made = llvm::dyn_cast<llvm::GEPOperator>(&value)) return address(*made);
  return is_followed(value) ? operation(llvm::cast<llvm::Operator>(value), bits)
                            : add({code::unknown, bits});
}

int slice_builder::part_of_argument(const llvm::Instruction& made, int bits) {
  const llvm::Value* whole = made.getOperand(0);
  llvm::APInt offset(64, 0);
  bool is_part = false;
  if (llvm::isa<llvm::LoadInst>(made)) {
    whole = whole->stripAndAccumulateConstantOffsets(layout_, offset, true);
    is_part = llvm::isa<llvm::Argument>(whole) && llvm::cast<llvm::Argument>(whole)->hasByValAttr();
  } else if (const auto* lane = llvm::dyn_cast<llvm::ConstantInt>(made.getOperand(1))) {
    offset = lane->getZExtValue() * bits / 8;
    is_part = llvm::isa<llvm::Argument>(whole);
  }
  if (!is_part) {
    return add({code::unknown, bits,
                llvm::isa<llvm::LoadInst>(made) ? number_of(made.getOperand(0)) : -1});
  }
  return add({code::argument, bits, static_cast<int>(llvm::cast<llvm::Argument>(whole)->getArgNo()),
              -1, offset.getSExtValue()});
}

int slice_builder::operation(const llvm::Operator& made, int bits) {
  static const std::map<unsigned, code> codes{{opcode::Add, code::add},
                                              {opcode::Sub, code::subtract},
                                              {opcode::Mul, code::multiply},
                                              {opcode::UDiv, code::unsigned_quotient},
                                              {opcode::SDiv, code::signed_quotient},
                                              {opcode::URem, code::unsigned_remainder},
                                              {opcode::SRem, code::signed_remainder},
                                              {opcode::Shl, code::shift_left},
                                              {opcode::LShr, code::shift_right},
                                              {opcode::AShr, code::signed_shift_right},
                                              {opcode::And, code::bit_and},
                                              {opcode::Or, code::bit_or},
                                              {opcode::Xor, code::bit_xor},
                                              {opcode::SExt, code::signed_resize},
                                              {opcode::ZExt, code::resize},
                                              {opcode::Trunc, code::resize},
                                              {opcode::PtrToInt, code::resize},
                                              {opcode::IntToPtr, code::resize},
                                              {opcode::BitCast, code::resize},
                                              {opcode::Freeze, code::resize},
                                              {opcode::Select, code::select}};
  const auto known = codes.find(made.getOpcode());
  if (known == codes.end()) return add({code::unknown, bits});
  const auto operand = [&](unsigned i) {
    return i < made.getNumOperands() ? number_of(made.getOperand(i)) : -1;
  };
  return add({known->second, bits, operand(0), operand(1), operand(2)});
}

int slice_builder::comparison(const llvm::ICmpInst& made) {
  llvm::CmpInst::Predicate test = made.getPredicate();
  const bool is_negated =
      made.isEquality() ? test == llvm::CmpInst::ICMP_NE : made.isTrueWhenEqual();
  if (is_negated) test = llvm::CmpInst::getInversePredicate(test);
  int a = number_of(made.getOperand(0));
  int b = number_of(made.getOperand(1));
  if (llvm::ICmpInst::isGT(test)) std::swap(a, b);
  const code does = made.isEquality() ? code::equal
                    : made.isSigned() ? code::signed_less
                                      : code::unsigned_less;
  const int is_true = add({does, 1, a, b});
  return is_negated ? add({code::bit_xor, 1, is_true, constant(1, 1)}) : is_true;
}

int slice_builder::address(const llvm::GEPOperator& made) {
  int sum = number_of(made.getPointerOperand());
  for (auto at = llvm::gep_type_begin(made); at != llvm::gep_type_end(made); ++at) {
    if (llvm::StructType* fields = at.getStructTypeOrNull()) {
      const std::uint64_t field = llvm::cast<llvm::ConstantInt>(at.getOperand())->getZExtValue();
      sum = add(
          {code::add, 64, sum, constant(layout_.getStructLayout(fields)->getElementOffset(field))});
    } else {
      sum = stepped(sum, number_of(at.getOperand()), layout_.getTypeAllocSize(at.getIndexedType()));
    }
  }
  return sum;
}

int slice_builder::work_item_value(const std::string& name, std::int64_t dimension) {
  const auto leaf = [&](code does) { return add({does, 64, -1, -1, dimension}); };
  if (name == "get_local_id") return leaf(code::local_id);
  if (name == "get_local_size") return leaf(code::local_size);
  if (name == "get_num_groups") return leaf(code::group_count);
  if (name == "get_global_offset") return leaf(code::global_offset);
  if (name == "get_global_size")
    return add({code::multiply, 64, leaf(code::group_count), leaf(code::local_size)});
  const auto group = [&] {
    return add({code::group_id, 64, leaf(code::group_count), -1, dimension});
  };
  if (name == "get_group_id") return group();
  if (name != "get_global_id") return leaf(code::unknown);
  const int first = add({code::multiply, 64, group(), leaf(code::local_size)});
  return add({code::add, 64, add({code::add, 64, first, leaf(code::global_offset)}),
              leaf(code::local_id)});
}

int slice_builder::call(const llvm::CallInst& made, int bits) {
  ir::built_in_function callee = ir::built_in_of(made).value_or(ir::built_in_function{});
  bool is_signed = !callee.parameters.empty() && !callee.parameters[0].starts_with('u');
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&made)) {
    callee.name = llvm::ICmpInst::isLT(extreme->getPredicate()) ? "min" : "max";
    is_signed = extreme->isSigned();
  }
  const std::string& name = callee.name;
  const auto operand = [&](unsigned i) { return number_of(made.getArgOperand(i)); };
  const auto extreme = [&](bool is_least, int a, int b) {
    const int is_below = add({is_signed ? code::signed_less : code::unsigned_less, 1, a, b});
    return add({code::select, bits, is_below, is_least ? a : b, is_least ? b : a});
  };
  if (name.starts_with("get_") && made.arg_size() == 1) {
    const auto* dimension = llvm::dyn_cast<llvm::ConstantInt>(made.getArgOperand(0));
    if (dimension != nullptr && dimension->getZExtValue() < 3)
      return work_item_value(name, dimension->getSExtValue());
  }
  if (name.starts_with("ptx_mov_")) return add({code::resize, bits, operand(0)});
  if (name == "min" || name == "max") return extreme(name == "min", operand(0), operand(1));
  if (name == "clamp") return extreme(true, extreme(false, operand(0), operand(1)), operand(2));
  if (name == "abs" || made.getIntrinsicID() == llvm::Intrinsic::abs) {
    if (name == "abs" && !is_signed) return add({code::resize, bits, operand(0)});
    is_signed = true;
    return extreme(false, operand(0), add({code::subtract, bits, constant(0, bits), operand(0)}));
  }
  if (name.starts_with("convert_") && name.find("_sat") == std::string::npos)
    return add({is_signed ? code::signed_resize : code::resize, bits, operand(0)});
  if (name == "mul24" || name == "mad24") {
    const int product = add({code::multiply, bits, operand(0), operand(1)});
    return name == "mul24" ? product : add({code::add, bits, product, operand(2)});
  }
  static const std::map<std::string, code> translated{{"ptx_div_u", code::unsigned_quotient},
                                                      {"ptx_div_s", code::signed_quotient},
                                                      {"ptx_rem_u", code::unsigned_remainder},
                                                      {"ptx_rem_s", code::signed_remainder}};
  const auto known = translated.find(name.substr(0, translated.begin()->first.size()));
  return known != translated.end() ? add({known->second, bits, operand(0), operand(1)})
                                   : add({code::unknown, bits});
}

} // namespace dcl::slicing
