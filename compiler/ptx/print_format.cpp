#include "compiler/ptx/print_format.hpp"

#include <fmt/format.h>

namespace dcl::ptx {

print_format translate_format(std::string_view format, const access& print) {
  print_format result;
  const auto take = [&](std::size_t count) {
    const std::string_view taken = format.substr(0, count);
    format.remove_prefix(taken.size());
    return std::string(taken);
  };
  for (result.text = take(format.find('%')); !format.empty();
       result.text += take(format.find('%'))) {
    const std::string flags = take(format.find_first_not_of("-+ #.0123456789", 1));
    const std::string length = take(format.find_first_not_of("hlzjt"));
    const std::string letter = take(1);
    const auto is_among = [&](std::string_view letters) {
      return !letter.empty() && letters.find(letter) != std::string_view::npos;
    };
    const bool is_long = !length.empty() && length[0] != 'h';
    if (is_among("diouxXc")) {
      result.types.push_back(is_long ? u64 : u32);
    } else if (is_among("aAeEfFgG")) {
      result.types.push_back(f64);
    } else if (letter != "%") {
      throw cannot_translate(
          print.where, print.opcode,
          fmt::format("OpenCL's printf has nothing like '{}{}{}'", flags, length, letter));
    }
    // Without an `l`, PoCL prints a double as a float.
    const bool is_wide = is_among("aAeEfFgG") || (is_long && is_among("diouxX"));
    result.text.append(flags).append(is_wide ? "l" : (is_among("diouxX") ? length : "")) += letter;
  }
  return result;
}

} // namespace dcl::ptx
