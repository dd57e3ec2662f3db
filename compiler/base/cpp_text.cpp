#include "compiler/base/cpp_text.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

namespace dcl::base {

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '\n') {
      literal += "\\n";
    } else if (c < ' ' || c > '~') {
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      // Two question marks could start a trigraph.
      if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) literal += '\\';
      literal += c;
    }
  }
  return literal + '"';
}

std::string cpp_string(std::string_view text, std::string_view indent) {
  std::string literals;
  std::string_view rest = text;
  while (!indent.empty() && rest.find('\n') < rest.size() - 1) {
    const std::size_t length = rest.find('\n') + 1;
    literals += fmt::format("{}\n{}", c_string(rest.substr(0, length)), indent);
    rest.remove_prefix(length);
  }
  literals += c_string(rest);
  if (text.find('\0') == std::string_view::npos) return literals;
  return fmt::format("std::string({}, {})", literals, text.size());
}

std::string cpp_number(number value) {
  const double real = value.as_real();
  if (std::isnan(real)) return "std::numeric_limits<double>::quiet_NaN()";
  if (std::isinf(real))
    return fmt::format("{}std::numeric_limits<double>::infinity()", real < 0 ? "-" : "");
  if (!value.is_real() && value.as_integer() == INT64_MIN)
    return "std::numeric_limits<std::int64_t>::min()";
  return format(value);
}

std::string cpp_scalar(scalar type) {
  constexpr std::array names{"i8",  "u8",  "i16", "u16", "i32", "u32",
                             "i64", "u64", "f16", "f32", "f64"};
  return fmt::format("dcl::scalar::{}", names.at(static_cast<std::size_t>(type)));
}

std::string cpp_type(const type& of) {
  if (const type built_in = scalar_type(of.component, of.lanes);
      of.fields.empty() && of.name == built_in.name && of.bytes == built_in.bytes) {
    return fmt::format("dcl::scalar_type({}{})", cpp_scalar(of.component),
                       of.lanes == 1 ? "" : fmt::format(", {}", of.lanes));
  }
  const std::string fields = listed(of.fields, [](const field& member) {
    return fmt::format("{{{}, {}, {}, {{{}}}}}", c_string(member.name), member.offset,
                       cpp_type(member.of), fmt::join(member.extents, ", "));
  });
  return fmt::format("dcl::type{{{}, {}, {}, {}, {{{}}}}}", c_string(of.name), of.bytes,
                     cpp_scalar(of.component), of.lanes, fields);
}

} // namespace dcl::base
