// Integers of which only the low bits may be known, and the slice's arithmetic on them.
#pragma once

#include "core/local_slice.hpp"

namespace dcl::warps {

struct low_bits {
  /// The bits above those that are known are 0.
  std::uint64_t value = 0;
  /// 64 if all are, whatever the integer's width.
  int known = 0;

  /// Of an integer that is `bits` wide.
  static low_bits of(std::uint64_t value, int known, int bits);
  [[nodiscard]] bool is_known() const { return known == 64; }
  friend bool operator==(low_bits, low_bits) = default;
};

/// What holds for both.
low_bits either_of(low_bits a, low_bits b);
/// For an operation from `add` to `signed_resize`, whose first operand is `operand_bits` wide.
low_bits result_of(const slice_instruction& operation, low_bits a, low_bits b, int operand_bits);
/// Whether so many bytes from one address may overlap so many from another.
bool may_overlap(low_bits a, std::int64_t a_bytes, low_bits b, std::int64_t b_bytes);

} // namespace dcl::warps
