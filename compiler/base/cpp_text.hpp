// Literals of C and C++, through which users' text stays text in generated code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dcl/plan/types.hpp"

namespace dcl::base {

/// A literal of printable ASCII that means these bytes in both C and C++.
std::string c_string(std::string_view text);
/// An expression that converts to a std::string of these bytes, NUL included. With an `indent`,
/// each line of the text gets a line of its own.
std::string cpp_string(std::string_view text, std::string_view indent = {});
std::string cpp_number(number value);
std::string cpp_scalar(scalar type);
std::string cpp_type(const type& of);

/// The text that `write` gives for each item, with commas between.
template <typename Items, typename Write>
std::string listed(const Items& items, const Write& write) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + write(item);
  return text;
}

} // namespace dcl::base
