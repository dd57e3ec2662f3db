#include "compiler/ptx/ir_text.hpp"

#include <fmt/ranges.h>

#include <array>

namespace dcl::ptx {

value constant(data_type type, std::uint64_t bits) {
  const std::uint64_t kept = bits & (~std::uint64_t{0} >> (64 - type.bits));
  if (!type.is_real()) return {type, std::to_string(kept)};
  return {type, fmt::format("bitcast (i{} {} to {})", type.bits, kept, type.in_llvm())};
}

std::string ir_text::emit(const std::string& instruction) {
  std::string name = fmt::format("%v{}", names_++);
  statement(name + " = " + instruction);
  return name;
}

void ir_text::statement(const std::string& instruction) { body_.append(instruction).append("\n"); }

std::string ir_text::variable(data_type type) {
  std::string name = fmt::format("%r{}", names_++);
  variables_ += fmt::format("{} = alloca {}\n", name, type.in_llvm());
  return name;
}

value ir_text::load(data_type type, const std::string& pointer) {
  return emit(type, fmt::format("load {}, ptr {}", type.in_llvm(), pointer));
}

void ir_text::store(const value& stored, const std::string& pointer) {
  statement(fmt::format("store {}, ptr {}", stored.typed(), pointer));
}

std::string ir_text::new_label() { return fmt::format("%b{}", names_++); }

void ir_text::begin(const std::string& label) { statement(label.substr(1) + ":"); }

value ir_text::binary(std::string_view operation, const value& a, const value& b) {
  return emit(a.type, fmt::format("{} {}, {}", operation, a.typed(), b.text));
}

value ir_text::binary(std::string_view operation, const value& a, std::uint64_t b) {
  return binary(operation, a, constant(a.type, b));
}

value ir_text::compare(std::string_view test, const value& a, const value& b) {
  return {pred, binary(test, a, b).text};
}

value ir_text::select(const value& condition, const value& a, const value& b) {
  return emit(a.type, fmt::format("select {}, {}, {}", condition.typed(), a.typed(), b.typed()));
}

value ir_text::cast(std::string_view operation, const value& from, data_type to) {
  if (from.type.in_llvm() == to.in_llvm()) return {to, from.text};
  return emit(to, fmt::format("{} {} to {}", operation, from.typed(), to.in_llvm()));
}

value ir_text::resize(const value& from, data_type to) {
  if (from.type.bits == to.bits) return cast("bitcast", from, to);
  const char* const change =
      from.type.bits > to.bits ? "trunc" : (from.type.is_signed() ? "sext" : "zext");
  const value bits = cast("bitcast", from, u32.sized(from.type.bits));
  return cast("bitcast", cast(change, bits, u32.sized(to.bits)), to);
}

std::string ir_text::call_as(const std::string& result, const std::string& type,
                             const std::string& function,
                             const std::vector<std::string>& arguments) {
  const std::string text =
      fmt::format("call {} @\"{}\"({})", type, function, fmt::join(arguments, ", "));
  if (result != "void") return emit(text);
  statement(text);
  return "";
}

std::string ir_text::call(const std::string& result, const std::string& function,
                          const std::vector<std::string>& arguments, effects has) {
  std::vector<std::string> types;
  types.reserve(arguments.size());
  for (const std::string& argument : arguments)
    types.push_back(argument.substr(0, argument.find(' ')));
  const char* const attributes =
      std::array{"readnone willreturn", "inaccessiblememonly", "", "convergent"}.at(
          static_cast<std::size_t>(has));
  declarations_.insert(fmt::format("declare {} @\"{}\"({}) nounwind {}", result, function,
                                   fmt::join(types, ", "), attributes));
  return call_as(result, result, function, arguments);
}

value ir_text::call(data_type result, const std::string& function,
                    const std::vector<value>& arguments, effects has) {
  std::vector<std::string> typed;
  typed.reserve(arguments.size());
  for (const value& argument : arguments) typed.push_back(argument.typed());
  return {result, call(result.in_llvm(), function, typed, has)};
}

std::string ir_text::call_variadic(const std::string& result, const std::string& function,
                                   const std::vector<std::string>& arguments) {
  declarations_.insert(
      fmt::format("declare {} @\"{}\"(...) nounwind convergent", result, function));
  return call_as(result, result + " (...)", function, arguments);
}

value ir_text::intrinsic(std::string_view name, const std::vector<value>& arguments) {
  const data_type type = arguments.at(0).type;
  return call(type, fmt::format("llvm.{}.{}{}", name, type.is_real() ? 'f' : 'i', type.bits),
              arguments);
}

std::string ir_text::module_text(const std::string& function_head) const {
  return fmt::format("{}\n{} {{\nentry:\n{}{}}}\n", fmt::join(declarations_, "\n"), function_head,
                     variables_, body_);
}

} // namespace dcl::ptx
