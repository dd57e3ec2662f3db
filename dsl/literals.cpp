#include "dsl/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/errors.hpp"

namespace dcl::dsl {
namespace {

template <typename Value, typename Notation>
Value read_all(const syntax::token& literal, std::string_view digits, Notation notation,
               const char* holder) {
  Value value{};
  const char* const last = digits.data() + digits.size();
  const auto [end, fault] = std::from_chars(digits.data(), last, value, notation);
  if (end != last || fault == std::errc::invalid_argument) {
    throw input_error(fmt::format("'{}' is not a number", literal.text), literal.where);
  }
  if (fault != std::errc()) {
    throw input_error(fmt::format("{} does not fit in {}", literal.text, holder), literal.where);
  }
  return value;
}

} // namespace

number value_of_literal(const syntax::token& literal) {
  std::string lower = literal.text;
  std::transform(lower.begin(), lower.end(), lower.begin(),
                 [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  std::string_view digits = lower;
  const bool is_hex = digits.starts_with("0x");
  if (is_hex) digits.remove_prefix(2);

  if (digits.find_first_of(is_hex ? "p" : ".e") != std::string_view::npos) {
    const auto notation = is_hex ? std::chars_format::hex : std::chars_format::general;
    if (!digits.ends_with('f')) return read_all<double>(literal, digits, notation, "a double");
    digits.remove_suffix(1);
    return static_cast<double>(read_all<float>(literal, digits, notation, "a float"));
  }
  for (const std::string_view suffix : {"ull", "llu", "ul", "lu", "ll", "u", "l"}) {
    if (!digits.ends_with(suffix)) continue;
    digits.remove_suffix(suffix.size());
    break;
  }
  const int plain_base = digits.starts_with('0') ? 8 : 10;
  return read_all<std::int64_t>(literal, digits, is_hex ? 16 : plain_base,
                                "a signed 64-bit integer");
}

} // namespace dcl::dsl
