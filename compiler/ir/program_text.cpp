#include "compiler/ir/program_text.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "core/errors.hpp"

namespace dcl::ir {
namespace {

template <typename Printable>
[[noreturn]] void refuse(const Printable& what) {
  constexpr std::size_t longest = 200;
  std::string text;
  llvm::raw_string_ostream(text) << what;
  throw input_error("OpenCL C cannot express '" +
                    llvm::StringRef(text).trim().take_front(longest).str() + "'");
}

/// The type of the elements of the array that stands for a value.
llvm::Type* unit_of(llvm::Type* whole) {
  while (whole->isArrayTy()) whole = whole->getArrayElementType();
  llvm::Type* scalar = whole->getScalarType();
  const bool is_plain = scalar->isFloatTy() || scalar->isDoubleTy() || scalar->isIntegerTy(16) ||
                        scalar->isIntegerTy(32) || scalar->isIntegerTy(64);
  return is_plain ? scalar : llvm::Type::getInt8Ty(whole->getContext());
}

std::string real_literal(const llvm::ConstantFP& number, const std::string& type) {
  const llvm::APFloat& value = number.getValueAPF();
  const std::uint64_t bits = value.bitcastToAPInt().getZExtValue();
  if (type == "half") return fmt::format("as_half((ushort){:#x})", bits);
  const bool is_double = type == "double";
  if (!value.isFinite()) return fmt::format("as_{}({:#x}{})", type, bits, is_double ? "ul" : "u");
  // The shortest digits that read back as the same number.
  std::string digits = is_double ? fmt::format("{}", value.convertToDouble())
                                 : fmt::format("{}", value.convertToFloat());
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return is_double ? digits : digits + "f";
}

bool may_write_through(const llvm::CallInst& call, unsigned argument) {
  if (call.onlyReadsMemory() || call.onlyReadsMemory(argument) || call.isByValArgument(argument))
    return false;
  const std::optional<built_in_function> built_in = built_in_of(call);
  return built_in && (argument >= built_in->parameters.size() ||
                      built_in->parameters[argument].find("const ") == std::string::npos);
}

} // namespace

void cannot_write(const llvm::Value& what) { refuse(what); }

std::optional<built_in_function> built_in_of(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) cannot_write(call);
  if (!callee->isDeclaration()) return std::nullopt;
  return read_built_in(llvm::demangle(callee->getName().str()));
}

program_text::program_text(const llvm::Module& program) : layout(program.getDataLayout()) {
  if (const llvm::NamedMDNode* declared = program.getNamedMetadata(declared_types_key)) {
    types_ = llvm::cast<llvm::MDString>(declared->getOperand(0)->getOperand(0))->getString();
    names.reserve_all_in(types_);
  }
  for (const llvm::Function& function : program) {
    if (function.isDeclaration() || function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL)
      names.reserve(globals_[&function] = function.getName().str());
    if (const llvm::MDNode* declared = function.getMetadata(declared_parameters_key)) {
      for (const llvm::MDOperand& text : declared->operands())
        names.reserve_all_in(llvm::cast<llvm::MDString>(text)->getString());
    }
  }
  // Now, so that no variable of a function takes one of these names first.
  for (const llvm::GlobalValue& global : program.global_values()) {
    if (!globals_.contains(&global)) shared_name("@" + global.getName().str());
  }
  find_written_pointers(program);
}

void program_text::find_written_pointers(const llvm::Module& program) {
  std::vector<const llvm::Value*> left;
  const auto mark = [&](const llvm::Value* value) {
    if (value->getType()->isPointerTy() && written_.insert(value).second) left.push_back(value);
  };
  for (const llvm::Function& function : program) {
    for (const llvm::BasicBlock& block : function) {
      for (const llvm::Instruction& each : block) {
        const auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
        for (const llvm::Use& operand : call != nullptr ? call->args() : each.operands()) {
          if (call != nullptr ? may_write_through(*call, operand.getOperandNo())
                              : llvm::isa<llvm::StoreInst, llvm::ReturnInst>(each))
            mark(operand);
        }
      }
    }
  }
  while (!left.empty()) {
    const llvm::Value* value = left.back();
    left.pop_back();
    if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(value)) {
      for (const llvm::User* user : parameter->getParent()->users()) {
        if (llvm::isa<llvm::CallInst>(user)) mark(user->getOperand(parameter->getArgNo()));
      }
    } else if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst, llvm::FreezeInst,
                         llvm::BitCastInst>(value)) {
      for (const llvm::Value* source : llvm::cast<llvm::User>(value)->operands()) mark(source);
    }
  }
}

std::string program_text::type(llvm::Type* of, bool is_signed) {
  if (of->isVoidTy()) return "void";
  if (of->isPointerTy()) return space_qualifier(of->getPointerAddressSpace()) + "uchar*";
  std::string lanes;
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(of)) {
    const unsigned count = vector->getNumElements();
    if (count != 2 && count != 3 && count != 4 && count != 8 && count != 16) refuse(*of);
    lanes = std::to_string(count);
  }
  const llvm::Type* scalar = of->getScalarType();
  if (scalar->isFloatTy()) return "float" + lanes;
  if (scalar->isDoubleTy() || scalar->isHalfTy()) {
    enable(scalar->isHalfTy() ? "cl_khr_fp16" : "cl_khr_fp64");
    return (scalar->isHalfTy() ? "half" : "double") + lanes;
  }
  if (!scalar->isIntegerTy() || scalar->getIntegerBitWidth() > 64) refuse(*of);
  const unsigned bits = scalar->getIntegerBitWidth();
  if (of->isIntegerTy(1) && !is_signed) return "bool";
  const char* const name = bits <= 8 ? "char" : bits <= 16 ? "short" : bits <= 32 ? "int" : "long";
  return fmt::format("{}{}{}", is_signed ? "" : "u", name, lanes);
}

std::string program_text::mark_of(const llvm::Value& instruction) const {
  const llvm::MDNode* mark =
      shows_marks ? llvm::cast<llvm::Instruction>(instruction).getMetadata(mark_key) : nullptr;
  return mark != nullptr ? llvm::cast<llvm::MDString>(mark->getOperand(0))->getString().str() : "";
}

std::string program_text::type_of(const llvm::Value& value) {
  const std::string plain = type(value.getType());
  return plain.starts_with("global") && !written_.contains(&value) ? "const " + plain : plain;
}

std::pair<std::string, bool> program_text::shared_name(const std::string& wish) {
  const auto [known, is_new] = shared_names_.try_emplace(wish);
  if (is_new) known->second = names.fresh(wish);
  return {known->second, is_new};
}

std::string program_text::aliasing(const std::string& type, std::uint64_t natural,
                                   std::uint64_t alignment) {
  const bool is_loose = alignment < natural;
  const auto [name, is_new] =
      shared_name("any_" + type + (is_loose ? fmt::format("_at{}", alignment) : ""));
  if (is_new) {
    types_ += fmt::format("typedef {} {} __attribute__((may_alias{}));\n", type, name,
                          is_loose ? fmt::format(", aligned({})", alignment) : "");
  }
  return name;
}

std::string program_text::bytes(std::uint64_t size, std::uint64_t alignment) {
  while (size % alignment != 0) alignment /= 2;
  const auto [name, is_new] = shared_name(fmt::format("bytes{}_at{}", size, alignment));
  if (is_new) {
    types_ += fmt::format(
        "typedef struct __attribute__((may_alias, aligned({}))) {{ uchar bytes[{}]; }} {};\n",
        alignment, size, name);
  }
  return name;
}

std::string program_text::storage(const std::string& name, llvm::Type* of, std::uint64_t count,
                                  std::uint64_t alignment) {
  llvm::Type* unit = unit_of(of);
  const std::uint64_t unit_size = layout.getTypeAllocSize(unit);
  const std::uint64_t units = count * layout.getTypeAllocSize(of) / unit_size;
  return fmt::format(
      "{} {}[{}]{}", type(unit), name, std::max<std::uint64_t>(units, 1),
      alignment > unit_size ? fmt::format(" __attribute__((aligned({})))", alignment) : "");
}

std::string program_text::literal(const llvm::Constant& value) {
  llvm::Type* of = value.getType();
  const std::string name = type(of);
  if (llvm::isa<llvm::UndefValue>(value)) return literal(*llvm::Constant::getNullValue(of));
  if (llvm::isa<llvm::ConstantPointerNull>(value)) return cast_to(name, "0");
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value)) return real_literal(*real, name);
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) {
    const std::uint64_t bits = integer->getZExtValue();
    if (name == "bool") return bits != 0 ? "true" : "false";
    const std::string digits = bits < 100'000 ? std::to_string(bits) : fmt::format("{:#x}", bits);
    return name == "uint" ? digits + "u" : name == "ulong" ? digits + "ul" : cast_to(name, digits);
  }
  if (!of->isVectorTy() || llvm::isa<llvm::ConstantExpr>(value)) cannot_write(value);
  std::vector<std::string> lanes;
  while (const llvm::Constant* lane = value.getAggregateElement(lanes.size())) {
    const char* const mask = lane->isOneValue() ? "(uchar)255" : "(uchar)0";
    lanes.push_back(of->isIntOrIntVectorTy(1) ? mask : literal(*lane));
  }
  if (value.getSplatValue() != nullptr) lanes.resize(1);
  return call_of("(" + name + ")", lanes);
}

const std::string& program_text::name_of(const llvm::GlobalValue& global) {
  const auto [known, is_new] = globals_.try_emplace(&global);
  if (!is_new) return known->second;
  known->second = shared_name("@" + global.getName().str()).first;
  if (!global.hasName()) known->second = names.fresh("table");
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
  if (variable != nullptr && space_qualifier(variable->getAddressSpace()) != "local ")
    define_constant(*variable, known->second);
  return known->second;
}

void program_text::define_constant(const llvm::GlobalVariable& variable, const std::string& name) {
  if (space_qualifier(variable.getAddressSpace()) != "constant " || !variable.hasInitializer())
    cannot_write(variable);
  auto* whole = const_cast<llvm::Constant*>(variable.getInitializer());
  const std::uint64_t size = layout.getTypeAllocSize(whole->getType());
  llvm::Type* unit = unit_of(whole->getType());
  const std::uint64_t step = layout.getTypeAllocSize(unit);
  const auto values_as = [&](llvm::Type* read) {
    std::string text;
    for (std::uint64_t at = 0; at < size; at += step) {
      const llvm::Constant* value =
          llvm::ConstantFoldLoadFromConst(whole, read, llvm::APInt(64, at), layout);
      if (value == nullptr) cannot_write(variable);
      const std::string number = literal(*value);
      text += at / step % 8 == 0 ? "\n  " : " ";
      text += (number.starts_with('(') ? number.substr(number.find(')') + 1) : number) + ",";
    }
    return text;
  };
  std::string values = values_as(unit);
  // as_float is not a constant expression.
  if (values.find("as_") != std::string::npos) {
    unit = llvm::Type::getIntNTy(variable.getContext(), 8 * step);
    values = values_as(unit);
  }
  constants_ += fmt::format(
      "constant {} = {{{}\n}};\n",
      storage(name, unit, size / step, layout.getPreferredAlign(&variable).value()), values);
}

std::string program_text::multiply_add(llvm::Type* of) {
  const auto [name, is_new] = shared_name("multiply_add_" + type(of));
  if (is_new)
    fusable_ +=
        fmt::format("{0} {1}({0} a, {0} b, {0} c) {{ return a * b + c; }}\n", type(of), name);
  return name;
}

std::string program_text::trap() {
  const auto [name, is_new] = shared_name("end_the_job");
  if (is_new) helpers_ += fmt::format("void {}(void) {{\n{}}}\n", name, trap_statements);
  return name;
}

std::string program_text::preamble() const {
  std::string text;
  for (const std::string& name : extensions_)
    text += "#pragma OPENCL EXTENSION " + name + " : enable\n";
  text += types_ + constants_ + helpers_;
  if (!fusable_.empty()) text += "#pragma OPENCL FP_CONTRACT ON\n" + fusable_;
  return text + "#pragma OPENCL FP_CONTRACT OFF\n";
}

} // namespace dcl::ir
