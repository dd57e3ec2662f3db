// What the readers of OpenCL's, CUDA's and PTX's types have in common.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "core/errors.hpp"

namespace dcl::base {

/// `bytes` is 1, 2, 4 or 8, and not 1 for a real.
inline scalar scalar_of(std::size_t bytes, bool is_real, bool is_signed) {
  const int width = std::countr_zero(bytes);
  if (is_real) return static_cast<scalar>(static_cast<int>(scalar::f16) + width - 1);
  return static_cast<scalar>(2 * width + (is_signed ? 0 : 1));
}

/// A union's members overlap, so files and arguments see it as the unsigned `words` that hold it.
inline type union_type(const std::string& name, std::size_t bytes, std::size_t alignment) {
  const std::size_t word = std::gcd(std::gcd(bytes, alignment), sizeof(std::uint32_t));
  return {name,
          bytes,
          scalar::u8,
          1,
          {{"words", 0, scalar_type(scalar_of(word, false, false)), {bytes / word}}}};
}

/// Throws input_error once a type is past the limits.
inline void check_type_size(int parts_read, int depth) {
  constexpr int most_depth = 32;
  constexpr int most_parts = 4096;
  if (parts_read > most_parts || depth > most_depth) {
    throw input_error(fmt::format("it has more than {} fields, or structs nested more than {} deep",
                                  most_parts, most_depth));
  }
}

} // namespace dcl::base
