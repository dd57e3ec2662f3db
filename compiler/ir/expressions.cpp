#include "compiler/ir/expressions.hpp"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "compiler/versions/llvm.hpp"

namespace dcl::ir {
namespace {

using opcode = llvm::Instruction;

/// The width of the C type that holds an integer.
unsigned room_for(const llvm::Type* integer) {
  return std::max<unsigned>(8, llvm::PowerOf2Ceil(integer->getScalarSizeInBits()));
}

bool has_odd_width(const llvm::Type* type) {
  return type->isIntegerTy() && type->getIntegerBitWidth() != room_for(type);
}

unsigned lanes_in(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

const char* symbol_of(unsigned operation) {
  static const std::map<unsigned, const char*> symbols{
      {opcode::Add, "+"},   {opcode::FAdd, "+"},  {opcode::Sub, "-"},  {opcode::FSub, "-"},
      {opcode::Mul, "*"},   {opcode::FMul, "*"},  {opcode::UDiv, "/"}, {opcode::SDiv, "/"},
      {opcode::FDiv, "/"},  {opcode::URem, "%"},  {opcode::SRem, "%"}, {opcode::Shl, "<<"},
      {opcode::LShr, ">>"}, {opcode::AShr, ">>"}, {opcode::And, "&"},  {opcode::Or, "|"},
      {opcode::Xor, "^"}};
  return symbols.at(operation);
}

/// `a` and `b` are tight. Of floats, C has the ordered tests and `!=`. The others are negations.
std::string compared(llvm::CmpInst::Predicate test, const std::string& a, const std::string& b) {
  using is = llvm::CmpInst;
  if (test == is::FCMP_ONE) return fmt::format("({0} < {1}) | ({0} > {1})", a, b);
  if (test == is::FCMP_ORD) return fmt::format("({0} == {0}) & ({1} == {1})", a, b);
  if (test == is::FCMP_FALSE) return fmt::format("{0} < {0}", a);
  if (is::isFPPredicate(test) && test >= is::FCMP_UNO && test != is::FCMP_UNE)
    return "!(" + compared(is::getInversePredicate(test), a, b) + ")";
  static const std::map<llvm::StringRef, const char*> symbols{
      {"eq", "=="}, {"ne", "!="}, {"lt", "<"}, {"le", "<="}, {"gt", ">"}, {"ge", ">="}};
  return fmt::format("{} {} {}", a, symbols.at(is::getPredicateName(test).take_back(2)), b);
}

} // namespace

std::string expression_writer::value(const llvm::Value* of) {
  if (of->getType()->isPointerTy()) return pointer_as(program_.type_of(*of), of);
  const auto known = variables.find(of);
  return known != variables.end() ? known->second.text : computed(*of);
}

std::string expression_writer::pointer_as(const std::string& type, const llvm::Value* pointer) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(pointer)) {
    if (variables.try_emplace(global, variable{program_.name_of(*global), true}).second &&
        space_qualifier(global->getAddressSpace()) == "local ")
      local_memory.push_back(global);
  }
  const auto known = variables.find(pointer);
  const variable held = known != variables.end() ? known->second : variable{computed(*pointer)};
  return held.has_own_type || type != program_.type_of(*pointer) ? cast_to(type, held.text)
                                                                 : held.text;
}

std::string expression_writer::negation(const llvm::Value* truth) {
  if (llvm::isa<llvm::CmpInst>(truth) && !variables.contains(truth))
    return comparison(*llvm::cast<llvm::Operator>(truth), true);
  return "!" + operand(truth);
}

std::string expression_writer::as_signed(const llvm::Value* of) {
  llvm::Type* type = of->getType();
  const std::string name = program_.type(type, true);
  if (type->isVectorTy()) return call_of("as_" + name, {value(of)});
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(of);
      known != nullptr && !known->isMinValue(true)) {
    const std::string digits = std::to_string(known->getSExtValue());
    return name == "int"    ? tight(digits)
           : name == "long" ? tight(digits + "l")
                            : cast_to(name, digits);
  }
  if (type->isIntegerTy(1)) return cast_to(name, "-" + cast_to("int", value(of)));
  const unsigned spare = room_for(type) - type->getIntegerBitWidth();
  if (spare == 0) {
    // (int)(uint)x is (int)x, if x is an integer.
    const std::string text = operand(of);
    const std::string needless = "(" + program_.type(type) + ")";
    const bool is_of_integer =
        text.starts_with(needless) && !llvm::isa<llvm::FPToUIInst, llvm::FreezeInst>(of);
    return "(" + name + ")" + text.substr(is_of_integer ? needless.size() : 0);
  }
  return cast_to(name, fmt::format("({0})({1} << {2}) >> {2}", name, operand(of), spare));
}

std::string expression_writer::wrapped(llvm::Type* type, const std::string& expression) {
  const std::string name = program_.type(type);
  if (type->isVectorTy()) return call_of("as_" + name, {expression});
  const unsigned bits = type->getIntegerBitWidth();
  if (bits == room_for(type)) return cast_to(name, expression);
  return cast_to(name, fmt::format("{} & {:#x}", tight(expression), (1ULL << bits) - 1));
}

std::string expression_writer::arithmetic(const llvm::Operator& operation) {
  const unsigned code = operation.getOpcode();
  llvm::Type* type = operation.getType();
  const llvm::Value* a = operation.getOperand(0);
  const llvm::Value* b = operation.getOperand(1);
  if (code == opcode::FRem) return call_of("fmod", {value(a), value(b)});
  const auto joined = [&](const std::string& left, const std::string& right) {
    return fmt::format("{} {} {}", left, symbol_of(code), right);
  };
  if (type->isFPOrFPVectorTy()) return joined(operand(a), operand(b));

  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(b);
  if (type->isIntegerTy(1) && opcode::isBitwiseLogicOp(code)) {
    const bool is_not = code == opcode::Xor && known != nullptr && known->isOne();
    return is_not ? negation(a) : joined(operand(a), operand(b));
  }
  const bool is_promoted = !type->isVectorTy() && !type->isIntegerTy(32) && !type->isIntegerTy(64);
  // The driver widens an index more cheaply if it knows that it does not overflow.
  const bool never_wraps = (code == opcode::Add || code == opcode::Sub || code == opcode::Mul) &&
                           !is_promoted &&
                           llvm::cast<llvm::OverflowingBinaryOperator>(operation).hasNoSignedWrap();
  if (never_wraps || code == opcode::SDiv || code == opcode::SRem || code == opcode::AShr)
    return wrapped(type, joined(as_signed(a), as_signed(b)));
  if (is_promoted) {
    const std::string wide = room_for(type) > 32 ? "ulong" : "uint";
    return wrapped(type, joined(cast_to(wide, value(a)), operand(b)));
  }
  if (code == opcode::Add && known != nullptr && known->isNegative())
    return operand(a) + " - " + program_.literal(*llvm::ConstantInt::get(type, -known->getValue()));
  return joined(operand(a), operand(b));
}

std::string expression_writer::comparison(const llvm::Operator& operation, bool is_negated) {
  auto test = versions::predicate_of(operation);
  if (is_negated) test = llvm::CmpInst::getInversePredicate(test);
  const auto side = [&](unsigned i) {
    const llvm::Value* of = operation.getOperand(i);
    if (!llvm::CmpInst::isSigned(test)) return operand(of);
    return of->getType()->isPointerTy() ? cast_to("long", value(of)) : as_signed(of);
  };
  std::string text = compared(test, side(0), side(1));
  llvm::Type* type = operation.getType();
  if (!type->isVectorTy()) return text;
  return wrapped(type, call_of("convert_" + program_.type(type, true), {text}));
}

std::string expression_writer::conversion(const llvm::Operator& operation) {
  const unsigned code = operation.getOpcode();
  const llvm::Value* source = operation.getOperand(0);
  llvm::Type* from = source->getType();
  llvm::Type* to = operation.getType();
  if (code == opcode::AddrSpaceCast) cannot_write(operation);
  if (code == opcode::IntToPtr)
    return cast_to(program_.type_of(operation),
                   from->isIntegerTy(64) ? value(source) : cast_to("ulong", value(source)));
  if (code == opcode::PtrToInt)
    return to->isIntegerTy(64) ? cast_to("ulong", value(source))
                               : wrapped(to, cast_to("ulong", value(source)));
  if (code == opcode::BitCast) {
    if (to->isPointerTy()) return value(source);
    if (from->isIntOrIntVectorTy(1) || to->isIntOrIntVectorTy(1)) cannot_write(operation);
    return call_of("as_" + program_.type(to), {value(source)});
  }

  const bool reads_sign = code == opcode::SExt || code == opcode::SIToFP;
  const bool makes_sign = code == opcode::SExt || code == opcode::FPToSI;
  std::string text = reads_sign ? as_signed(source) : value(source);
  if (!to->isVectorTy()) {
    if (code == opcode::FPToSI) text = cast_to(program_.type(to, true), text);
    return makes_sign || code == opcode::Trunc ? wrapped(to, text)
                                               : cast_to(program_.type(to), text);
  }
  if (from->isIntOrIntVectorTy(1) && !reads_sign) text = tight(text) + " & (uchar)1";
  text = call_of("convert_" + program_.type(to, makes_sign), {text});
  if (to->isIntOrIntVectorTy(1))
    return wrapped(to, fmt::format("({} & (uchar)1) != (uchar)0", text));
  return makes_sign ? wrapped(to, text) : text;
}

std::string expression_writer::address(const llvm::GEPOperator& offset) {
  llvm::MapVector<llvm::Value*, llvm::APInt> scaled;
  llvm::APInt fixed(64, 0);
  if (offset.getType()->isVectorTy() || !offset.collectOffset(program_.layout, 64, scaled, fixed))
    cannot_write(offset);
  std::string text = tight(value(offset.getPointerOperand()));
  for (const auto& [index, scale] : scaled) {
    text += " + " + as_signed(index);
    if (!scale.isOne()) text += fmt::format(" * {}l", scale.getSExtValue());
  }
  if (!fixed.isZero())
    text += fmt::format(" {} {}", fixed.isNegative() ? '-' : '+', fixed.abs().getZExtValue());
  return text;
}

std::string expression_writer::memory(const llvm::Value* pointer, llvm::Type* of,
                                      std::uint64_t alignment, bool is_volatile, bool is_read) {
  if (of->isVectorTy() && of->isIntOrIntVectorTy(1)) cannot_write(*pointer);
  const std::uint64_t size = program_.layout.getTypeAllocSize(of);
  const std::string type =
      fmt::format("{}{}{}{}*", is_read ? "const " : "", is_volatile ? "volatile " : "",
                  space_qualifier(pointer->getType()->getPointerAddressSpace()),
                  program_.aliasing(program_.type(of), size, alignment));
  const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
  if (element != nullptr && !variables.contains(element) && element->getNumIndices() == 1 &&
      program_.layout.getTypeAllocSize(element->getSourceElementType()) == size) {
    return fmt::format("({})[{}]", pointer_as(type, element->getPointerOperand()),
                       as_signed(element->getOperand(1)));
  }
  return "*" + pointer_as(type, pointer);
}

std::string expression_writer::loaded(const llvm::LoadInst& load) {
  if (load.isAtomic()) cannot_write(load);
  llvm::Type* type = load.getType();
  const auto first = [&](llvm::Type* of) {
    return memory(load.getPointerOperand(), of, load.getAlign().value(), load.isVolatile(), true);
  };
  // Otherwise a vector of three is read and written as one of four.
  if (lanes_in(type) == 3) return call_of("vload3", {"0", "&" + first(type->getScalarType())});
  if (!has_odd_width(type)) return first(type);
  const std::string start = first(llvm::Type::getInt8Ty(load.getContext()));
  std::string text = start;
  for (unsigned i = 1; 8 * i < type->getIntegerBitWidth(); ++i)
    text += fmt::format(" | (ulong)(&{})[{}] << {}", start, i, 8 * i);
  return wrapped(type, text);
}

std::string expression_writer::stored(const llvm::StoreInst& store) {
  if (store.isAtomic()) cannot_write(store);
  llvm::Type* type = store.getValueOperand()->getType();
  const std::string given = value(store.getValueOperand());
  const auto first = [&](llvm::Type* of) {
    return memory(store.getPointerOperand(), of, store.getAlign().value(), store.isVolatile(),
                  false);
  };
  if (lanes_in(type) == 3)
    return call_of("vstore3", {given, "0", "&" + first(type->getScalarType())});
  if (!has_odd_width(type)) return first(type) + " = " + given;
  const std::string start = first(llvm::Type::getInt8Ty(store.getContext()));
  std::vector<std::string> parts;
  for (unsigned i = 0; 8 * i < type->getIntegerBitWidth(); ++i)
    parts.push_back(fmt::format("(&{})[{}] = (uchar)({} >> {})", start, i, tight(given), 8 * i));
  return comma_separated(parts);
}

std::string expression_writer::lanes(const llvm::Operator& operation) {
  const llvm::Value* first = operation.getOperand(0);
  const unsigned count = lanes_in(first->getType());
  const auto lane = [&](const llvm::Value* vector, unsigned i) {
    return fmt::format("{}.s{:x}", primary(value(vector)), i);
  };
  std::vector<std::string> parts;
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&operation)) {
    std::string swizzle;
    for (const int chosen : shuffle->getShuffleMask()) {
      const auto i = static_cast<unsigned>(std::max(chosen, 0));
      parts.push_back(lane(shuffle->getOperand(i / count), i % count));
      if (i < count) swizzle += parts.back().back();
    }
    if (swizzle.size() == parts.size()) return primary(value(first)) + ".s" + swizzle;
    return call_of("(" + program_.type(operation.getType()) + ")", parts);
  }

  const llvm::Value* index = operation.getOperand(operation.getNumOperands() - 1);
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(index);
  const bool is_mask = first->getType()->isIntOrIntVectorTy(1);
  if (operation.getOpcode() == opcode::ExtractElement) {
    std::string text = lane(first, known != nullptr ? known->getZExtValue() % count : 0);
    for (unsigned i = 1; known == nullptr && i < count; ++i)
      text = fmt::format("{} == {} ? {} : {}", operand(index), i, lane(first, i), text);
    if (is_mask) return tight(text) + " != 0";
    return known != nullptr ? text : cast_to(program_.type(operation.getType()), text);
  }
  const llvm::Value* inserted = operation.getOperand(1);
  const std::string fresh = is_mask ? cast_to("uchar", as_signed(inserted)) : value(inserted);
  for (unsigned i = 0; i < count; ++i) {
    if (known == nullptr) {
      parts.push_back(fmt::format("{} == {} ? {} : {}", operand(index), i, fresh, lane(first, i)));
    } else {
      parts.push_back(known->equalsInt(i) ? fresh : lane(first, i));
    }
  }
  if (llvm::isa<llvm::UndefValue>(first)) parts = {fresh};
  return call_of("(" + program_.type(operation.getType()) + ")", parts);
}

std::string expression_writer::computed(const llvm::Value& instruction) {
  const auto* operation = llvm::dyn_cast<llvm::Operator>(&instruction);
  if (operation == nullptr) return program_.literal(llvm::cast<llvm::Constant>(instruction));
  const unsigned code = operation->getOpcode();
  if (opcode::isBinaryOp(code)) return arithmetic(*operation);
  if (opcode::isCast(code)) return conversion(*operation);
  const auto at = [&](unsigned i) { return operation->getOperand(i); };
  switch (code) {
    case opcode::FNeg: return "-" + operand(at(0));
    case opcode::Freeze: return value(at(0));
    case opcode::ICmp:
    case opcode::FCmp: return comparison(*operation, false);
    case opcode::GetElementPtr: return address(llvm::cast<llvm::GEPOperator>(instruction));
    case opcode::ExtractElement:
    case opcode::InsertElement:
    case opcode::ShuffleVector: return lanes(*operation);
    case opcode::Call:
      return program_.mark_of(instruction) + call(llvm::cast<llvm::CallInst>(instruction));
    case opcode::Select: {
      llvm::Type* type = instruction.getType();
      if (auto* vector = llvm::dyn_cast<llvm::VectorType>(type); at(0)->getType()->isVectorTy()) {
        const std::string mask = program_.type(llvm::VectorType::getInteger(vector), true);
        return call_of(
            "select", {value(at(2)), value(at(1)), call_of("convert_" + mask, {as_signed(at(0))})});
      }
      const std::string first = operand(at(1));
      const std::string second = operand(at(2));
      if (second == "false") return operand(at(0)) + " && " + first;
      if (first == "true") return operand(at(0)) + " || " + second;
      const std::string text = fmt::format("{} ? {} : {}", operand(at(0)), first, second);
      return type->isIntegerTy(8) || type->isIntegerTy(16) ? wrapped(type, text) : text;
    }
    case opcode::Load:
      return program_.mark_of(instruction) + loaded(llvm::cast<llvm::LoadInst>(instruction));
    case opcode::Store:
      return program_.mark_of(instruction) + stored(llvm::cast<llvm::StoreInst>(instruction));
    default: break;
  }
  cannot_write(instruction);
}

} // namespace dcl::ir
