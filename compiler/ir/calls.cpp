// The part of expression_writer that writes calls.
#include <fmt/format.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/base/cpp_text.hpp"
#include "compiler/ir/expressions.hpp"

namespace dcl::ir {
namespace {

namespace id = llvm::Intrinsic;

/// printf takes only literals as strings.
std::optional<std::string> string_literal(const llvm::Value* pointer) {
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(pointer->stripPointerCasts());
  if (global == nullptr || !global->hasInitializer()) return std::nullopt;
  if (global->getInitializer()->isNullValue()) return "\"\"";
  const auto* text = llvm::dyn_cast<llvm::ConstantDataArray>(global->getInitializer());
  if (text == nullptr || !text->isString()) return std::nullopt;
  return base::c_string(text->getAsString().split('\0').first.str());
}

} // namespace

std::string expression_writer::call(const llvm::CallInst& made) {
  if (llvm::isa<llvm::IntrinsicInst>(made)) return intrinsic(made);
  if (const std::optional<built_in_function> callee = built_in_of(made))
    return built_in_call(made, *callee);
  const llvm::Function& callee = *made.getCalledFunction();
  if (callee.getCallingConv() == llvm::CallingConv::SPIR_KERNEL) cannot_write(made);
  std::vector<std::string> arguments;
  for (const llvm::Argument& parameter : callee.args()) {
    const llvm::Value* given = made.getArgOperand(parameter.getArgNo());
    if (parameter.hasByValAttr()) {
      const std::string type =
          program_.bytes(program_.layout.getTypeAllocSize(parameter.getParamByValType()),
                         parameter.getParamAlign().valueOrOne().value());
      arguments.push_back("*" + pointer_as(type + "*", given));
    } else {
      arguments.push_back(value(given));
    }
  }
  return call_of(program_.name_of(callee), arguments);
}

std::string expression_writer::built_in_call(const llvm::CallInst& made,
                                             const built_in_function& callee) {
  const bool is_printf = callee.name == "printf";
  std::vector<std::string> arguments;
  for (const llvm::Value* given : made.args()) {
    const std::size_t i = arguments.size();
    const std::string type = i < callee.parameters.size() ? callee.parameters[i] : "";
    if (type == "ocl_event") {
      arguments.emplace_back("0");
    } else if (type.find("ocl_") != std::string::npos) {
      cannot_write(made);
    } else if (const auto text = is_printf ? string_literal(given) : std::nullopt) {
      arguments.push_back(*text);
    } else if (is_printf && llvm::isa<llvm::FPExtInst>(given) && !variables.contains(given)) {
      arguments.push_back(value(llvm::cast<llvm::User>(given)->getOperand(0)));
    } else if (type.ends_with('*')) {
      arguments.push_back(pointer_as(type, given));
    } else if (!type.empty() && type[0] != 'u' && given->getType()->isIntOrIntVectorTy()) {
      arguments.push_back(as_signed(given));
    } else {
      arguments.push_back(value(given));
    }
  }
  llvm::Type* result = made.getType();
  if (callee.name.starts_with("atom_") && result->isIntegerTy(64)) {
    const std::set<std::string> extended{"atom_min", "atom_max", "atom_and", "atom_or", "atom_xor"};
    program_.enable(extended.contains(callee.name) ? "cl_khr_int64_extended_atomics"
                                                   : "cl_khr_int64_base_atomics");
  }
  std::string text = call_of(callee.name, arguments);
  if (made.use_empty() || callee.name.starts_with("async_")) return text;
  if (callee.name.starts_with("get_") && result->isIntegerTy(64)) return text;
  if (result->isIntOrIntVectorTy() && !result->isIntegerTy(1)) return wrapped(result, text);
  const bool is_exact =
      result->isVectorTy() || (result->isFloatingPointTy() && !callee.parameters.empty());
  return is_exact ? text : cast_to(program_.type_of(made), text);
}

std::string expression_writer::funnel_shift(const llvm::CallInst& made, bool is_left) {
  llvm::Type* type = made.getType();
  const unsigned bits = type->getScalarSizeInBits();
  if (type->isVectorTy() || !llvm::isPowerOf2_32(bits)) cannot_write(made);
  const auto widened = [&](unsigned i) {
    const std::string text = value(made.getArgOperand(i));
    return bits < 32 ? cast_to("uint", text) : tight(text);
  };
  const std::string high = widened(0);
  const std::string low = widened(1);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(made.getArgOperand(2))) {
    const std::uint64_t by = known->getZExtValue() % bits;
    if (by == 0) return wrapped(type, is_left ? high : low);
    const std::uint64_t left = is_left ? by : bits - by;
    return wrapped(type, fmt::format("({} << {}) | ({} >> {})", high, left, low, bits - left));
  }
  const std::string by = widened(2);
  if (high == low && bits >= 32) return call_of("rotate", {high, is_left ? by : "-" + by});
  return wrapped(type, is_left ? fmt::format("({0} << ({2} & {3})) | ({1} >> 1 >> (~{2} & {3}))",
                                             high, low, by, bits - 1)
                               : fmt::format("({0} << 1 << (~{2} & {3})) | ({1} >> ({2} & {3}))",
                                             high, low, by, bits - 1));
}

std::string expression_writer::intrinsic(const llvm::CallInst& made) {
  struct built_in {
    const char* name;
    unsigned arguments;
    bool is_signed = false;
  };
  static const std::map<id::ID, built_in> built_ins{
      {id::fma, {"fma", 3}},           {id::fabs, {"fabs", 1}},
      {id::copysign, {"copysign", 2}}, {id::sqrt, {"sqrt", 1}},
      {id::floor, {"floor", 1}},       {id::ceil, {"ceil", 1}},
      {id::trunc, {"trunc", 1}},       {id::rint, {"rint", 1}},
      {id::round, {"round", 1}},       {id::minnum, {"fmin", 2}},
      {id::maxnum, {"fmax", 2}},       {id::umin, {"min", 2}},
      {id::umax, {"max", 2}},          {id::smin, {"min", 2, true}},
      {id::smax, {"max", 2, true}},    {id::abs, {"abs", 1, true}},
      {id::ctpop, {"popcount", 1}},    {id::ctlz, {"clz", 1}},
      {id::uadd_sat, {"add_sat", 2}},  {id::sadd_sat, {"add_sat", 2, true}},
      {id::usub_sat, {"sub_sat", 2}},  {id::ssub_sat, {"sub_sat", 2, true}}};
  const id::ID which = made.getIntrinsicID();
  llvm::Type* type = made.getType();
  const auto at = [&](unsigned i) { return value(made.getArgOperand(i)); };
  if (which == id::fmuladd) return call_of(program_.multiply_add(type), {at(0), at(1), at(2)});
  if (which == id::debugtrap) return call_of(program_.trap(), {});
  if (which == id::expect) return at(0);
  if (which == id::fshl || which == id::fshr) return funnel_shift(made, which == id::fshl);

  const unsigned bits = type->getScalarSizeInBits();
  if (bits < 8 || !llvm::isPowerOf2_32(bits)) cannot_write(made);
  if (which == id::cttz && !type->isVectorTy())
    return call_of("popcount", {wrapped(type, fmt::format("~{0} & ({0} - 1)", tight(at(0))))});
  if (which == id::bswap && !type->isVectorTy()) {
    return wrapped(type, fmt::format("as_{}(as_uchar{}({}).s{})", program_.type(type), bits / 8,
                                     at(0), std::string("76543210").substr(8 - bits / 8)));
  }
  const auto found = built_ins.find(which);
  if (found == built_ins.end()) cannot_write(made);
  const auto& [name, count, is_signed] = found->second;
  std::vector<std::string> arguments;
  for (unsigned i = 0; i < count; ++i)
    arguments.push_back(is_signed ? as_signed(made.getArgOperand(i)) : at(i));
  return is_signed ? wrapped(type, call_of(name, arguments)) : call_of(name, arguments);
}

std::string expression_writer::block_operation(const llvm::CallInst& made) {
  const auto& operation = llvm::cast<llvm::MemIntrinsic>(made);
  const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&made);
  const auto* size = llvm::dyn_cast<llvm::ConstantInt>(operation.getLength());
  const auto pointer = [&](const llvm::Value* to, const char* qualifier, const std::string& type) {
    return pointer_as(fmt::format("{}{}{}{}*", qualifier, operation.isVolatile() ? "volatile " : "",
                                  space_qualifier(to->getType()->getPointerAddressSpace()), type),
                      to);
  };
  std::uint64_t alignment = operation.getDestAlign().valueOrOne().value();
  if (size != nullptr && size->isZero()) return ";";
  if (size != nullptr && copy != nullptr) {
    alignment = std::min(alignment, copy->getSourceAlign().valueOrOne().value());
    const std::string type = program_.bytes(size->getZExtValue(), alignment);
    return fmt::format("*{} = *{};", pointer(copy->getRawDest(), "", type),
                       pointer(copy->getRawSource(), "const ", type));
  }
  if (llvm::isa<llvm::MemMoveInst>(made)) cannot_write(made);
  const std::string i = program_.names.fresh("each_unit");
  const bool is_by_words = size != nullptr && size->getZExtValue() % 4 == 0 && alignment >= 4;
  const std::string unit = is_by_words ? program_.aliasing("uint", 4, 4) : "uchar";
  return fmt::format(
      "for (ulong {0} = 0; {0} < {1}; ++{0}) ({2})[{0}] = {3};", i,
      is_by_words ? std::to_string(size->getZExtValue() / 4) : operand(operation.getLength()),
      pointer(operation.getRawDest(), "", unit),
      copy != nullptr ? fmt::format("({})[{}]", pointer(copy->getRawSource(), "const ", unit), i)
                      : operand(made.getArgOperand(1)) + (is_by_words ? " * 0x01010101u" : ""));
}

std::optional<std::string> expression_writer::special_statement(
    const llvm::Instruction& instruction) {
  const auto* made = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (made == nullptr) return std::nullopt;
  if (llvm::isa<llvm::MemIntrinsic>(made)) return block_operation(*made);
  const std::optional<built_in_function> callee = built_in_of(*made);
  if (!callee || !callee->name.starts_with("async_work_group")) return std::nullopt;
  // An event cannot be kept among bytes, so each copy is awaited at once.
  return fmt::format("{{ event_t {0} = {1}; wait_group_events(1, &{0}); }}",
                     program_.names.fresh("copy_event"), call(*made));
}

} // namespace dcl::ir
