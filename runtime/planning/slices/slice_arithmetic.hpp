// A kernel's integer operations, which wrap round at their widths, on numbers and on whole cells.
//
// A value is held with its sign extended to 64 bits, but a truth value is 0 or 1, and is the same
// throughout a cell.
#pragma once

#include <cstring>
#include <span>

#include "core/slice_instruction.hpp"
#include "runtime/planning/clauses/range_arithmetic.hpp"
#include "runtime/planning/slices/real_arithmetic.hpp"

namespace dcl::slices {

inline std::uint64_t without_sign(int64_t value, int bits) {
  return static_cast<std::uint64_t>(value) << (64 - bits) >> (64 - bits);
}

inline int64_t with_sign(int64_t value, int bits) { return bits == 1 ? -value : value; }

/// The low bits of `value`.
inline int64_t held_as(int64_t value, int bits) {
  if (bits == 1) return value & 1;
  return static_cast<int64_t>(static_cast<std::uint64_t>(value) << (64 - bits)) >> (64 - bits);
}

/// Empty unless all of it lies within `bytes`.
inline std::optional<int64_t> integer_in(std::span<const std::byte> bytes, int64_t offset,
                                         int bits) {
  if (bits % 8 != 0 || offset < 0 || offset > std::ssize(bytes) - bits / 8) return std::nullopt;
  static_assert(std::endian::native == std::endian::little);
  int64_t value = 0;
  // A length that the compiler knows spares it a call.
  bits == 32 ? std::memcpy(&value, &bytes[offset], 4)
             : std::memcpy(&value, &bytes[offset], bits / 8);
  return held_as(value, bits);
}

/// The value of one operand that settles the result by being it, whatever the other is.
inline std::optional<int64_t> deciding_operand(const slice_instruction& operation) {
  using slice_code = slice_instruction::code;
  if (operation.does == slice_code::bit_or) return held_as(-1, operation.bits);
  const bool is_product =
      operation.does == slice_code::bit_and || operation.does == slice_code::multiply;
  return is_product ? std::optional<int64_t>(0) : std::nullopt;
}

/// Empty where the result is not defined, as for a division by zero. An operation with one operand
/// ignores `b`. A caller that knows the operation gets the code of that one alone.
[[gnu::always_inline]] inline std::optional<int64_t> on_numbers(const slice_instruction& operation,
                                                                int operand_bits, int64_t a,
                                                                int64_t b) {
  using slice_code = slice_instruction::code;
  const std::uint64_t x = without_sign(a, operand_bits);
  const std::uint64_t y = without_sign(b, operand_bits);
  const slice_code does = operation.does;
  if (does >= slice_code::unsigned_quotient && does <= slice_code::signed_remainder && b == 0)
    return std::nullopt;
  if (does >= slice_code::shift_left && does <= slice_code::signed_shift_right &&
      y >= static_cast<std::uint64_t>(operand_bits))
    return std::nullopt;
  const auto low_bits = [&](auto value) {
    return held_as(static_cast<int64_t>(value), operation.bits);
  };
  switch (does) {
    case slice_code::add: return low_bits(x + y);
    case slice_code::subtract: return low_bits(x - y);
    case slice_code::multiply: return low_bits(x * y);
    case slice_code::unsigned_quotient: return low_bits(x / y);
    case slice_code::unsigned_remainder: return low_bits(x % y);
    case slice_code::signed_quotient: return b == -1 ? low_bits(0 - x) : low_bits(a / b);
    case slice_code::signed_remainder: return b == -1 ? 0 : low_bits(a % b);
    case slice_code::shift_left: return low_bits(x << y);
    case slice_code::shift_right: return low_bits(x >> y);
    case slice_code::signed_shift_right: return a >> y;
    case slice_code::bit_and: return a & b;
    case slice_code::bit_or: return a | b;
    case slice_code::bit_xor: return a ^ b;
    case slice_code::equal: return a == b ? 1 : 0;
    case slice_code::unsigned_less: return x < y ? 1 : 0;
    case slice_code::signed_less:
      return with_sign(a, operand_bits) < with_sign(b, operand_bits) ? 1 : 0;
    case slice_code::resize: return low_bits(x);
    case slice_code::real: return on_reals(operation, a, b);
    default: return low_bits(with_sign(a, operand_bits));
  }
}

/// The same for each point of a cell. Also empty if `arithmetic` needs the cell divided.
std::optional<clauses::affine> on_cell(const slice_instruction& operation, int operand_bits,
                                       const clauses::affine& a, const clauses::affine& b,
                                       const clauses::cell& over,
                                       clauses::range_arithmetic& arithmetic);

} // namespace dcl::slices
