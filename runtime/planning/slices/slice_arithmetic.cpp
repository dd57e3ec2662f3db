#include "runtime/planning/slices/slice_arithmetic.hpp"

namespace dcl::slices {
namespace {

using clauses::affine;
using slice_code = slice_instruction::code;

class cell_operation {
public:
  using result = std::optional<affine>;

  cell_operation(const slice_instruction& applied, int operand_bits, const clauses::cell& over,
                 clauses::range_arithmetic& arithmetic)
      : does_(applied.does),
        bits_(applied.bits),
        operand_bits_(operand_bits),
        over_(over),
        arithmetic_(arithmetic) {}

  result on(const affine& a, const affine& b) {
    switch (does_) {
      case slice_code::add: return wrapped(arithmetic_.apply(operation::add, a, b));
      case slice_code::subtract: return wrapped(arithmetic_.apply(operation::subtract, a, b));
      case slice_code::multiply: return product(a, b);
      case slice_code::bit_and: return arithmetic_.apply(operation::bit_and, a, b);
      case slice_code::bit_or: return arithmetic_.apply(operation::bit_or, a, b);
      case slice_code::bit_xor: return arithmetic_.apply(operation::bit_xor, a, b);
      case slice_code::equal: return arithmetic_.apply(operation::equal, a, b);
      case slice_code::signed_less:
        return operand_bits_ == 1 ? arithmetic_.apply(operation::less, b, a)
                                  : arithmetic_.apply(operation::less, a, b);
      case slice_code::unsigned_less: return unsigned_less(a, b);
      case slice_code::resize: return bits_ > operand_bits_ ? as_unsigned(a) : wrapped(a);
      case slice_code::signed_resize:
        return wrapped(arithmetic_.add_scaled(0, with_sign(1, operand_bits_), a));
      case slice_code::real: return arithmetic_.visit_each(a.axes | b.axes);
      default: return b.is_constant() ? by_number(a, b.constant) : arithmetic_.visit_each(b.axes);
    }
  }

private:
  /// What wraps round again and again, as a hash does, has no pattern worth finding.
  result wrapped(const result& exact) {
    if (!exact || bits_ == 64) return exact;
    if (bits_ == 1) {
      const result low = arithmetic_.floor_remainder(*exact, 2);
      return low && !low->is_constant() ? arithmetic_.visit_each(low->axes) : low;
    }
    const int64_t half = int64_t{1} << (bits_ - 1);
    const auto [least, most] = over_.range_of(*exact);
    if (least >= -half && most < half) return exact;
    if (exact->is_constant()) return held_as(exact->constant, bits_);
    if (bits_ > 32 || (bits_ > 16 && most - least > 8 * half))
      return arithmetic_.visit_each(exact->axes);
    result low = arithmetic_.add_scaled(*exact, 1, half);
    if (low) low = arithmetic_.floor_remainder(*low, 2 * half);
    return low ? arithmetic_.add_scaled(*low, -1, half) : low;
  }

  result as_unsigned(const affine& value) {
    const std::optional<bool> is_natural = arithmetic_.less_or_equal(0, value);
    if (!is_natural) return std::nullopt;
    if (*is_natural) return value;
    if (operand_bits_ > 62) return arithmetic_.visit_each(value.axes);
    return arithmetic_.add_scaled(value, 1, int64_t{1} << operand_bits_);
  }

  result product(const affine& a, const affine& b) {
    if (a.is_constant()) return product(b, a);
    if (!b.is_constant()) return arithmetic_.visit_each(a.axes | b.axes);
    const auto [least, most] = over_.range_of(a);
    const wide_int factor = b.constant < 0 ? -wide_int{b.constant} : b.constant;
    if (std::max(-least, most) * factor >= wide_int{1} << 62) return arithmetic_.visit_each(a.axes);
    return wrapped(arithmetic_.add_scaled(0, b.constant, a));
  }

  result unsigned_less(const affine& a, const affine& b) {
    const std::optional<bool> a_is_low = arithmetic_.less_or_equal(0, a);
    const std::optional<bool> b_is_low = a_is_low ? arithmetic_.less_or_equal(0, b) : std::nullopt;
    if (!b_is_low) return std::nullopt;
    return *a_is_low == *b_is_low ? arithmetic_.apply(operation::less, a, b) : *a_is_low ? 1 : 0;
  }

  /// Shifts and divisions.
  result by_number(const affine& a, int64_t b) {
    const bool shifts = does_ >= slice_code::shift_left;
    if (shifts ? b < 0 || b >= bits_ : b == 0) return std::nullopt;
    if (shifts && b > 62) {
      if (does_ == slice_code::shift_left) return arithmetic_.visit_each(a.axes);
      const result is_negative = arithmetic_.apply(operation::less, a, 0);
      if (!is_negative) return std::nullopt;
      return does_ == slice_code::shift_right ? is_negative->constant : -is_negative->constant;
    }
    if (does_ == slice_code::shift_left) return product(a, int64_t{1} << b);
    if (does_ == slice_code::signed_shift_right)
      return arithmetic_.floor_quotient(a, int64_t{1} << b);
    if (does_ == slice_code::signed_quotient)
      return wrapped(arithmetic_.apply(operation::divide, a, b));
    if (does_ == slice_code::signed_remainder) return arithmetic_.apply(operation::remainder, a, b);

    const int64_t divisor = shifts ? int64_t{1} << b : static_cast<int64_t>(without_sign(b, bits_));
    if (divisor < 0) return arithmetic_.visit_each(a.axes);
    const result natural = as_unsigned(a);
    if (!natural) return std::nullopt;
    return wrapped(does_ == slice_code::unsigned_remainder
                       ? arithmetic_.floor_remainder(*natural, divisor)
                       : arithmetic_.floor_quotient(*natural, divisor));
  }

  slice_code does_;
  int bits_;
  int operand_bits_;
  const clauses::cell& over_;
  clauses::range_arithmetic& arithmetic_;
};

} // namespace

std::optional<affine> on_cell(const slice_instruction& operation, int operand_bits, const affine& a,
                              const affine& b, const clauses::cell& over,
                              clauses::range_arithmetic& arithmetic) {
  return cell_operation(operation, operand_bits, over, arithmetic).on(a, b);
}

} // namespace dcl::slices
