#include "runtime/planning/warps/low_bits.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace dcl::warps {
namespace {

using slice_code = slice_instruction::code;

std::uint64_t mask_of(int bits) { return bits >= 64 ? ~0UL : (1UL << bits) - 1; }

std::int64_t with_sign(low_bits a, int bits) {
  return static_cast<std::int64_t>(a.value << (64 - bits)) >> (64 - bits);
}

int zeros_of(low_bits a) { return std::min(std::countr_zero(a.value), a.known); }

/// For the operations whose low bits depend on high ones. Empty where the result is undefined.
std::optional<std::uint64_t> exact_result(slice_code does, low_bits a, low_bits b, int bits) {
  const std::int64_t x = with_sign(a, bits);
  const std::int64_t y = with_sign(b, bits);
  if (does == slice_code::unsigned_less) return a.value < b.value;
  if (does == slice_code::signed_less) return x < y;
  if (y == 0 || (x == INT64_MIN && y == -1)) return std::nullopt;
  switch (does) {
    case slice_code::unsigned_quotient: return a.value / b.value;
    case slice_code::signed_quotient: return x / y;
    case slice_code::unsigned_remainder: return a.value % b.value;
    default: return x % y;
  }
}

low_bits shifted(slice_code does, low_bits a, low_bits by, int bits) {
  if (!by.is_known() || by.value >= static_cast<std::uint64_t>(bits)) return {};
  const auto places = static_cast<int>(by.value);
  if (does == slice_code::shift_left)
    return low_bits::of(a.value << places, a.known + places, bits);
  if (!a.is_known()) return low_bits::of(a.value >> places, std::max(a.known - places, 0), bits);
  return low_bits::of(
      does == slice_code::shift_right ? a.value >> places : with_sign(a, bits) >> places, 64, bits);
}

/// A mask hides what is not known of the other operand, as far as its own bits are 0.
low_bits masked(low_bits a, low_bits mask, int bits) {
  const int hidden = a.is_known() ? 0 : std::countr_zero(mask.value >> a.known);
  return low_bits::of(a.value & mask.value, std::min(a.known + hidden, mask.known), bits);
}

} // namespace

low_bits low_bits::of(std::uint64_t value, int known, int bits) {
  return {value & mask_of(std::min(known, bits)), known >= bits ? 64 : known};
}

low_bits either_of(low_bits a, low_bits b) {
  return low_bits::of(a.value, std::min({a.known, b.known, std::countr_zero(a.value ^ b.value)}),
                      64);
}

low_bits result_of(const slice_instruction& operation, low_bits a, low_bits b, int operand_bits) {
  const int bits = operation.bits;
  const int known = std::min(a.known, b.known);
  switch (operation.does) {
    case slice_code::add: return low_bits::of(a.value + b.value, known, bits);
    case slice_code::subtract: return low_bits::of(a.value - b.value, known, bits);
    case slice_code::multiply:
      return low_bits::of(a.value * b.value, std::min(a.known + zeros_of(b), b.known + zeros_of(a)),
                          bits);
    case slice_code::shift_left:
    case slice_code::shift_right:
    case slice_code::signed_shift_right: return shifted(operation.does, a, b, bits);
    case slice_code::bit_and: return a.known < b.known ? masked(a, b, bits) : masked(b, a, bits);
    case slice_code::bit_or:
      if (bits == 1 && (a.value | b.value) != 0) return {1, 64};
      return low_bits::of(a.value | b.value, known, bits);
    case slice_code::bit_xor: return low_bits::of(a.value ^ b.value, known, bits);
    case slice_code::equal:
      if (((a.value ^ b.value) & mask_of(known)) != 0) return {0, 64};
      return known == 64 ? low_bits{1, 64} : low_bits{};
    case slice_code::resize: return low_bits::of(a.value, a.known, bits);
    case slice_code::signed_resize: return low_bits::of(with_sign(a, operand_bits), a.known, bits);
    default: break;
  }
  if (known == 64) {
    const std::optional<std::uint64_t> exact = exact_result(operation.does, a, b, operand_bits);
    return exact ? low_bits::of(*exact, 64, bits) : low_bits{};
  }
  if (operation.does == slice_code::unsigned_remainder && b.is_known() &&
      std::has_single_bit(b.value))
    return masked(a, {b.value - 1, 64}, bits);
  const bool is_remainder = operation.does == slice_code::unsigned_remainder ||
                            operation.does == slice_code::signed_remainder;
  return is_remainder ? low_bits::of(a.value, std::min({a.known, zeros_of(b), bits - 1}), bits)
                      : low_bits{};
}

bool may_overlap(low_bits a, std::int64_t a_bytes, low_bits b, std::int64_t b_bytes) {
  const std::uint64_t mask = mask_of(std::min(a.known, b.known));
  return ((a.value - b.value) & mask) < static_cast<std::uint64_t>(b_bytes) ||
         ((b.value - a.value) & mask) < static_cast<std::uint64_t>(a_bytes);
}

} // namespace dcl::warps
