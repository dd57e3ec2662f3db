// Scalars in memory: their names, their bytes, and where they lie in a vector or struct.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "dcl/plan/types.hpp"

namespace dcl {

/// The name in OpenCL C.
const char* name_of(scalar type);
std::optional<scalar> scalar_named(std::string_view name);
std::size_t bytes_of(scalar type);
constexpr bool is_real(scalar type) { return type >= scalar::f16; }
constexpr bool is_unsigned(scalar type) {
  return type == scalar::u8 || type == scalar::u16 || type == scalar::u32 || type == scalar::u64;
}

/// `to_integer` or `to_real`, as the type asks.
number convert(scalar type, number value);

/// Converts `value` and writes it as the device holds it. Neither pointer needs to be aligned.
void encode(scalar type, number value, std::byte* to);
/// A ulong of 2^63 or more is an error.
number decode(scalar type, const std::byte* from);

/// The value of `--set NAME=TEXT` for a parameter of this type.
number parse_parameter(std::string_view name, scalar type, std::string_view text);

/// One scalar of a type.
struct leaf {
  scalar type = scalar::u8;
  std::size_t offset = 0;
};

/// Every scalar of a type, in the order of declaration.
std::vector<leaf> leaves_of(const type& whole);

} // namespace dcl
