#include "compiler/address_slices/real_values.hpp"

#include <llvm/IR/InstIterator.h>

#include "compiler/variants/calls.hpp"

namespace dcl::address_slices {
namespace {

using code = slice_instruction::code;
using opcode = llvm::Instruction;
using operation = real_operation;

bool is_real(const llvm::Value* value) { return value->getType()->isFloatingPointTy(); }

bool is_plain_scalar(const llvm::Value* value) {
  const llvm::Type* type = value->getType();
  return type->isFloatTy() || type->isDoubleTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

std::vector<const llvm::Value*> inputs_of(const llvm::Instruction& made) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&made);
  if (call != nullptr) return {call->arg_begin(), call->arg_end()};
  return {made.value_op_begin(), made.value_op_end()};
}

/// The name in OpenCL C of what a call does.
std::string function_of(const llvm::Instruction& made) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&made);
  if (intrinsic == nullptr) return variants::callee_of(made).name;
  return intrinsic->getIntrinsicID() == llvm::Intrinsic::fmuladd ? "fma" : "";
}

bool is_known_operation(const llvm::Instruction& made) {
  static const std::set<unsigned> opcodes{
      opcode::FAdd,   opcode::FSub,   opcode::FMul,   opcode::FDiv,  opcode::FNeg,
      opcode::FCmp,   opcode::SIToFP, opcode::UIToFP, opcode::FPExt, opcode::FPTrunc,
      opcode::FPToSI, opcode::FPToUI, opcode::Select, opcode::PHI};
  static const std::set<std::string> functions{"fma",  "sqrt", "floor", "ceil", "round", "rint",
                                               "fabs", "fmin", "fmax",  "min",  "max"};
  const std::string name = function_of(made);
  return (opcodes.contains(made.getOpcode()) || functions.contains(name) ||
          name.starts_with("convert_")) &&
         !(llvm::isa<llvm::FPMathOperator>(made) && made.hasAllowReassoc()) &&
         is_plain_scalar(&made) && llvm::all_of(inputs_of(made), is_plain_scalar);
}

class real_writer {
public:
  explicit real_writer(slicing::slice_builder& into) : into_(into) {}

  int write(const llvm::Value& value) {
    if (const auto* made = llvm::dyn_cast<llvm::Instruction>(&value)) {
      for (const llvm::Value* input : inputs_of(*made)) {
        if (!llvm::isa<llvm::PHINode>(made)) inputs_.push_back(into_.number_of(input));
      }
      return llvm::isa<llvm::CallInst>(made) ? call(*made) : instruction(*made);
    }
    const int bits = value.getType()->isFloatTy() ? 32 : 64;
    const operation read = bits == 32 ? operation::from_float : operation::from_double;
    if (const auto* fixed = llvm::dyn_cast<llvm::ConstantFP>(&value))
      return apply(read,
                   into_.constant(fixed->getValueAPF().bitcastToAPInt().getSExtValue(), bits));
    const auto parameter = static_cast<int>(llvm::cast<llvm::Argument>(value).getArgNo());
    return apply(read, into_.add({code::argument, bits, parameter}));
  }

private:
  int apply(operation does, int a, int b = -1, int bits = 64) {
    return into_.add({code::real, bits, a, b, static_cast<std::int64_t>(does)});
  }
  int negated(int a) { return apply(operation::negate, a); }
  int greatest(int a, int b) { return negated(apply(operation::least, negated(a), negated(b))); }
  int rounded_up(int a) { return negated(apply(operation::round_down, negated(a))); }
  int loosened(int a) { return apply(operation::loosen, a, into_.add({code::real_slack, 64})); }

  int from_integer(bool has_sign) {
    const int wide = into_.add({has_sign ? code::signed_resize : code::resize, 64, inputs_[0]});
    return apply(operation::from_integer, wide, into_.constant(has_sign ? 1 : 0));
  }

  /// Where the rounding may decide between two integers, both are taken.
  int to_integer(int real, int bits, bool has_sign) {
    const int sign = into_.constant(has_sign ? 1 : 0);
    const int low = apply(operation::low_integer, real, sign, bits);
    const int high = apply(operation::high_integer, real, sign, bits);
    return into_.add({code::select, bits, into_.add({code::unknown, 1}), low, high});
  }

  /// No real that is followed is a NaN.
  int comparison(llvm::CmpInst::Predicate test) {
    const unsigned outcomes = test & llvm::CmpInst::FCMP_ORD;
    const bool is_negated = std::popcount(outcomes) > 1;
    const unsigned tested = is_negated ? outcomes ^ llvm::CmpInst::FCMP_ORD : outcomes;
    if (tested == 0) return into_.add({code::unknown, 1});
    const bool swaps = tested == llvm::CmpInst::FCMP_OGT;
    const int holds = apply(tested == llvm::CmpInst::FCMP_OEQ ? operation::equal : operation::less,
                            inputs_[swaps ? 1 : 0], inputs_[swaps ? 0 : 1], 1);
    return is_negated ? into_.add({code::bit_xor, 1, holds, into_.constant(1, 1)}) : holds;
  }

  int instruction(const llvm::Instruction& made) {
    switch (made.getOpcode()) {
      case opcode::PHI: return into_.add({code::phi, 64});
      case opcode::Select: return into_.add({code::select, 64, inputs_[0], inputs_[1], inputs_[2]});
      case opcode::FAdd: return apply(operation::add, inputs_[0], inputs_[1]);
      case opcode::FSub: return apply(operation::add, inputs_[0], negated(inputs_[1]));
      case opcode::FMul: return apply(operation::multiply, inputs_[0], inputs_[1]);
      case opcode::FDiv: return loosened(apply(operation::divide, inputs_[0], inputs_[1]));
      case opcode::FNeg: return negated(inputs_[0]);
      case opcode::FCmp: return comparison(llvm::cast<llvm::FCmpInst>(made).getPredicate());
      case opcode::SIToFP:
      case opcode::UIToFP: return from_integer(made.getOpcode() == opcode::SIToFP);
      case opcode::FPToSI:
      case opcode::FPToUI:
        return to_integer(inputs_[0], slicing::width_of(made), made.getOpcode() == opcode::FPToSI);
      default: return copied();
    }
  }

  /// The bounds are floats, and so hold for a real of either width.
  int copied() { return into_.add({code::resize, 64, inputs_[0]}); }

  int conversion(const llvm::Instruction& made, const std::string& name) {
    if (is_real(&made)) {
      return is_real(made.getOperand(0))
                 ? copied()
                 : from_integer(!variants::callee_of(made).parameters[0].starts_with('u'));
    }
    int real = inputs_[0];
    if (name.ends_with("_rtn")) real = apply(operation::round_down, real);
    if (name.ends_with("_rtp")) real = rounded_up(real);
    if (name.ends_with("_rte")) real = apply(operation::round_to_even, real);
    return to_integer(real, slicing::width_of(made), !name.starts_with("convert_u"));
  }

  int call(const llvm::Instruction& made) {
    const std::string name = function_of(made);
    const int x = inputs_[0];
    if (name.starts_with("convert_")) return conversion(made, name);
    if (name == "fma")
      return apply(operation::add, apply(operation::multiply, x, inputs_[1]), inputs_[2]);
    if (name == "sqrt") return loosened(apply(operation::root, x));
    if (name == "floor") return apply(operation::round_down, x);
    if (name == "ceil") return rounded_up(x);
    if (name == "round") return apply(operation::round_away, x);
    if (name == "rint") return apply(operation::round_to_even, x);
    if (name == "fabs") return greatest(x, negated(x));
    return name.ends_with("min") ? apply(operation::least, x, inputs_[1]) : greatest(x, inputs_[1]);
  }

  slicing::slice_builder& into_;
  std::vector<int> inputs_;
};

} // namespace

bool involves_reals(const llvm::Value& value) {
  const auto* user = llvm::dyn_cast<llvm::User>(&value);
  return is_real(&value) || (user != nullptr && !llvm::isa<llvm::StoreInst>(user) &&
                             llvm::any_of(user->operand_values(), is_real));
}

std::set<const llvm::Value*> followable_reals(const llvm::Function& kernel) {
  const auto is_odd_constant = [](const llvm::Value* input) {
    return is_real(input) && !llvm::isa<llvm::Instruction, llvm::Argument, llvm::ConstantFP>(input);
  };
  std::set<const llvm::Value*> followable;
  std::vector<const llvm::Value*> lost;
  for (const llvm::Instruction& each : llvm::instructions(kernel)) {
    if (!involves_reals(each)) continue;
    if (is_known_operation(each) && llvm::none_of(inputs_of(each), is_odd_constant)) {
      followable.insert(&each);
    } else {
      lost.push_back(&each);
    }
  }
  while (!lost.empty()) {
    const llvm::Value* const next = lost.back();
    lost.pop_back();
    for (const llvm::User* user : next->users()) {
      if (followable.erase(user) > 0) lost.push_back(user);
    }
  }
  return followable;
}

int write_real(const llvm::Value& value, slicing::slice_builder& into) {
  return real_writer(into).write(value);
}

} // namespace dcl::address_slices
