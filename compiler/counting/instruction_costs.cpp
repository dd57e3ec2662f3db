#include "compiler/counting/instruction_costs.hpp"

#include <llvm/IR/InstIterator.h>

#include <set>

#include "compiler/counting/strength_reduction.hpp"
#include "compiler/variants/calls.hpp"

namespace dcl::counting {
namespace {

using llvm::Instruction;

/// For one lane.
struct recipe {
  int sums = 0;
  int products = 0;
  int specials = 0;
  int steps = 0;
  int choices = 0;
  int guards = 0;
  int integers = 0;
  int integer_products = 0;
};

constexpr recipe real_root{.specials = 1, .choices = 1, .guards = 2};
constexpr recipe real_division{.products = 1, .specials = 1, .choices = 2, .guards = 4};
constexpr recipe integer_division{.specials = 3, .steps = 15};

/// Rough lengths of the usual sequences. A function that is not here counts as `pow` does.
recipe recipe_of_real(const std::string& name) {
  const auto is_among = [&](const std::set<std::string>& names) { return names.contains(name); };
  if (name == "fabs" || name.starts_with("vload") || name.starts_with("vstore")) return {};
  if (name.starts_with("native_") || name.starts_with("half_")) return real_root;
  if (name.starts_with("convert_") || is_among({"floor", "ceil", "trunc", "rint", "round"}))
    return {.specials = 1};
  if (is_among({"fma", "fmuladd", "mad", "dot", "ldexp", "degrees", "radians"}))
    return {.products = 1};
  if (name.starts_with("is") || is_among({"min", "max", "fmin", "fmax", "minnum", "maxnum", "step",
                                          "sign", "signbit", "copysign", "select", "bitselect"}))
    return {.choices = 1};
  if (is_among({"clamp", "fdim", "mix", "cross"})) return {.sums = 1, .products = 1};
  if (is_among({"sqrt", "rsqrt"})) return real_root;
  if (name.ends_with("length") || name.ends_with("distance") || name.ends_with("normalize"))
    return {.sums = 1, .products = 1, .guards = 1};
  if (name.starts_with("exp")) return {.specials = 1, .steps = 7};
  if (name.starts_with("log")) return {.specials = 1, .steps = 17, .choices = 3, .guards = 2};
  if (is_among({"sin", "cos", "sinpi", "cospi"}))
    return {.specials = 2, .steps = 14, .choices = 5, .guards = 3};
  return {.specials = 2, .steps = 40, .choices = 6, .guards = 6};
}

int lanes_of(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? static_cast<int>(vector->getNumElements()) : 1;
}

/// The widest of its result and its first operand.
const llvm::Type* working_type(const Instruction& of) {
  const llvm::Type* given = of.getNumOperands() > 0 ? of.getOperand(0)->getType() : of.getType();
  if (llvm::isa<llvm::SelectInst>(of)) return of.getType();
  if (given->isFPOrFPVectorTy() != of.getType()->isFPOrFPVectorTy())
    return given->isFPOrFPVectorTy() ? given : of.getType();
  return given->getPrimitiveSizeInBits() > of.getType()->getPrimitiveSizeInBits() ? given
                                                                                  : of.getType();
}

recipe recipe_of_call(const llvm::CallInst& call, bool is_real) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
  if (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()) return {};
  const std::string name =
      intrinsic != nullptr
          ? call.getCalledFunction()->getName().split('.').second.split('.').first.str()
          : variants::callee_of(call).name;
  if (is_real) return recipe_of_real(name);
  if (call.mayReadOrWriteMemory() || name.starts_with("get_")) return {};
  if (name.ends_with("min") || name.ends_with("max")) return {.choices = 1};
  return name.starts_with("mul") || name.starts_with("mad") ? recipe{.integer_products = 1}
                                                            : recipe{.integers = 1};
}

bool is_widened(const llvm::Value* value) {
  return llvm::isa<llvm::SExtInst, llvm::ZExtInst, llvm::Constant>(value);
}

/// A GPU's registers hold 32 bits, so the halves of a long are apart already.
int words_of(const Instruction& of, const llvm::Type& type) {
  if (!type.isIntOrIntVectorTy(64)) return 1;
  const auto* shift = of.isShift() ? llvm::dyn_cast<llvm::ConstantInt>(of.getOperand(1)) : nullptr;
  if (shift != nullptr && shift->uge(32)) return shift->equalsInt(32) ? 0 : 1;
  return llvm::all_of(of.users(),
                      [](const llvm::User* user) { return llvm::isa<llvm::TruncInst>(user); })
             ? 1
             : 2;
}

recipe recipe_of(const Instruction& of, const llvm::Type& type) {
  const int words = words_of(of, type);
  const bool by_constant = of.isBinaryOp() && llvm::isa<llvm::Constant>(of.getOperand(1));
  switch (of.getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub: return {.sums = 1};
    case Instruction::FCmp: return {.choices = 1};
    case Instruction::ICmp:
    case Instruction::Select: return {.choices = words};
    case Instruction::FMul: return {.products = 1};
    case Instruction::FDiv: return by_constant ? recipe{.products = 1} : real_division;
    case Instruction::FRem: return recipe_of_real("fmod");
    case Instruction::FPToSI:
    case Instruction::FPToUI:
    case Instruction::SIToFP:
    case Instruction::UIToFP:
    case Instruction::FPExt:
    case Instruction::FPTrunc: return {.specials = 1};
    case Instruction::Mul:
      return {.integer_products =
                  words == 1 || llvm::all_of(of.operand_values(), is_widened) ? 1 : 3};
    case Instruction::SDiv:
    case Instruction::UDiv:
    case Instruction::SRem:
    case Instruction::URem:
      return by_constant ? recipe{.integers = 2 * words, .integer_products = words * words}
                         : integer_division;
    case Instruction::GetElementPtr:
      return {.integers = static_cast<int>(llvm::count_if(
                  llvm::drop_begin(of.operand_values()),
                  [](const llvm::Value* index) { return !llvm::isa<llvm::Constant>(index); }))};
    case Instruction::Call:
      return recipe_of_call(llvm::cast<llvm::CallInst>(of), type.isFPOrFPVectorTy());
    default: return {.integers = of.isBinaryOp() ? words : 0};
  }
}

operation_counts only(operation_class which) {
  operation_counts counts{};
  counts.at(static_cast<std::size_t>(which)) = 1;
  return counts;
}

operation_counts cost_of(const Instruction& of) {
  if (variants::is_sync_point(of)) return only(operation_class::barrier);
  if (of.isTerminator())
    return of.getNumSuccessors() > 1 ? only(operation_class::branch) : operation_counts{};
  const llvm::Type* type = working_type(of);
  recipe each = recipe_of(of, *type);
  const bool is_double = type->getScalarType()->isDoubleTy();
  // A double's quotients and functions are refined in doubles.
  if (is_double && each.guards > 0) each.products += 7;
  if (is_double && each.steps > 0) each.products += std::exchange(each.steps, 0);
  operation_counts counts{each.integers,
                          each.integer_products,
                          is_double ? 0 : each.sums,
                          is_double ? 0 : each.products,
                          is_double ? each.sums : 0,
                          is_double ? each.products : 0,
                          each.specials,
                          each.steps,
                          each.choices,
                          each.guards};
  for (int& count : counts) count *= lanes_of(type);
  return counts;
}

/// Whether GPUs have one instruction for the two: a multiply-add, or a sum or logic of three.
bool fuses(const Instruction& first, const Instruction& second) {
  const unsigned from = first.getOpcode();
  switch (second.getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub: return from == Instruction::FMul;
    case Instruction::Add:
    case Instruction::Sub:
      return from == Instruction::Mul || from == Instruction::Add || first.isShift();
    default:
      return second.isBitwiseLogicOp() &&
             (first.isBitwiseLogicOp() || llvm::isa<llvm::CmpInst>(first));
  }
}

} // namespace

std::map<const Instruction*, instruction_cost> instruction_costs(llvm::Function& kernel) {
  const strength_reduction reduced(kernel);
  std::map<const Instruction*, instruction_cost> costs;
  for (Instruction& each : llvm::instructions(kernel)) {
    const operation_counts cost = cost_of(each);
    if (cost == operation_counts{} || reduced.folded.contains(&each)) continue;
    if (reduced.unrolled_away.contains(&each)) {
      costs[&each] = {only(operation_class::stepping), &each};
      continue;
    }
    costs[&each] = {cost, &each};
    for (const llvm::Value* operand : each.operand_values()) {
      const auto first = costs.find(llvm::dyn_cast<Instruction>(operand));
      if (first == costs.end() || first->second.first != operand || !operand->hasOneUse() ||
          first->first->getParent() != each.getParent() || !fuses(*first->first, each) ||
          reduced.unrolled_away.contains(first->first))
        continue;
      costs[&each] = costs.extract(first).mapped();
      break;
    }
  }
  return costs;
}

} // namespace dcl::counting
