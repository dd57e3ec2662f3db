#include "compiler/ptx/support.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/c_text.hpp"

namespace dcl::ptx {
namespace {

std::string indented(std::string_view statements) {
  std::string text;
  while (!statements.empty()) {
    const std::string_view line = statements.substr(0, statements.find('\n'));
    if (!line.empty()) text += fmt::format("  {}\n", line);
    statements.remove_prefix(std::min(line.size() + 1, statements.size()));
  }
  return text;
}

std::string text_of(const support_function& function) {
  std::string body = indented(function.portable);
  if (!function.native.empty()) {
    body = fmt::format("#ifdef {}\n{}#else\n{}#endif\n", native_macro, indented(function.native),
                       body);
  }
  const std::string outside =
      function.outside.empty()
          ? ""
          : fmt::format("#ifndef {}\n{}\n#endif\n", native_macro, function.outside);
  // PoCL gives each group its own local arrays only within the kernel, and its optimiser may put
  // their addresses straight into a function that is not inlined.
  return outside +
         fmt::format("static inline __attribute__((always_inline)) {} {}({}) {{\n{}}}\n\n",
                     function.result, function.name, function.parameters, body);
}

void add_calls(const std::string& text, std::set<std::string>& called) {
  for (std::size_t at = text.find("ptx_"); at != std::string::npos; at = text.find("ptx_", at + 1))
    called.insert(text.substr(at, text.find_first_of("( ,;)", at) - at));
}

} // namespace

support::support() {
  define({"void", trap_function, "void", ir::trap_statements});
  define_reals(*this);
  define_warps(*this);
}

std::string support::define(support_function function) {
  std::string name = function.name;
  if (names_.insert(name).second) functions_.push_back(std::move(function));
  return name;
}

std::string support::text_for(const std::string& kernels) const {
  std::set<std::string> called;
  add_calls(kernels, called);
  std::string text;
  for (std::size_t i = functions_.size(); i-- > 0;) {
    if (!called.contains(functions_[i].name)) continue;
    const std::string own = text_of(functions_[i]);
    add_calls(own, called);
    text.insert(0, own);
  }
  if (text.empty()) return "";
  const bool has_doubles = text.find("double") != std::string::npos;
  const bool has_long_atomics = text.find(" atom_") != std::string::npos;
  return fmt::format(
      "#pragma OPENCL FP_CONTRACT OFF\n{}{}\n{}",
      has_doubles ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
      has_long_atomics ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" : "",
      text);
}

std::string support_name(std::string opcode) {
  std::replace_if(
      opcode.begin(), opcode.end(), [](char c) { return c == '.' || c == ':'; }, '_');
  return "ptx_" + opcode;
}

char constraint_of(data_type type) {
  if (type.is_real()) return type.bits == 32 ? 'f' : 'd';
  return type.bits == 64 ? 'l' : (type.bits == 32 ? 'r' : 'h');
}

} // namespace dcl::ptx
