#include "runtime/planning/clauses/range_arithmetic.hpp"

#include <numeric>

#include "core/errors.hpp"

namespace dcl::clauses {
namespace {

bool fits(wide_int value) { return value >= INT64_MIN && value <= INT64_MAX; }

/// The greatest power of two that divides every value.
wide_int alignment_of(const affine& form) {
  auto bits = static_cast<std::uint64_t>(form.constant);
  for_each_axis(form.axes, [&](int axis) { bits |= static_cast<std::uint64_t>(form.slope[axis]); });
  return wide_int{1} << std::countr_zero(bits);
}

} // namespace

std::nullopt_t range_arithmetic::visit_each(unsigned axes) {
  needed = {refinement::kind::each, cell_.shortest_axis(axes)};
  return std::nullopt;
}

std::nullopt_t range_arithmetic::halve(unsigned axes) {
  const int axis = std::countr_zero(axes);
  needed = {refinement::kind::cut, axis, cell_.extent[axis] / 2};
  return std::nullopt;
}

range_arithmetic::result range_arithmetic::add_scaled(const affine& a, int64_t factor,
                                                      const affine& b) {
  const wide_int constant = a.constant + wide_int{factor} * b.constant;
  if ((a.axes | b.axes) == 0) {
    if (!fits(constant)) return (integer(a.constant) + integer(factor) * b.constant).value();
    return static_cast<int64_t>(constant);
  }
  bool exact = fits(constant);
  affine sum(static_cast<int64_t>(constant));
  for_each_axis(a.axes | b.axes, [&](int axis) {
    const wide_int slope = a.slope[axis] + wide_int{factor} * b.slope[axis];
    exact = exact && fits(slope) && fits(slope * cell_.extent[axis]);
    sum.set_slope(axis, static_cast<int64_t>(slope));
  });
  if (!exact) return halve(a.axes | b.axes);
  const auto [least, most] = cell_.range_of(sum);
  if (!fits(least) || !fits(most) || !fits(most - least)) return halve(a.axes | b.axes);
  return sum;
}

/// `form` is negative at some points and not at others. Along its steepest axis, the positions at
/// which the other axes still matter form one stretch, so cut off what lies before or after that.
std::nullopt_t range_arithmetic::separate_signs(const affine& form) {
  int steepest = std::countr_zero(form.axes);
  for_each_axis(form.axes, [&](int axis) {
    if (std::abs(form.slope[axis]) > std::abs(form.slope[steepest])) steepest = axis;
  });
  affine rest = form;
  rest.set_slope(steepest, 0);
  const auto [least, most] = cell_.range_of(rest);
  const wide_int slope = form.slope[steepest];
  // The first position at which `at_start + slope * position` has left the sign that it starts
  // with.
  const auto crossing = [&](wide_int at_start) -> wide_int {
    if (slope > 0) return at_start >= 0 ? 0 : (-at_start + slope - 1) / slope;
    return at_start < 0 ? 0 : at_start / -slope + 1;
  };
  for (const wide_int position : {crossing(least), crossing(most)}) {
    if (position > 0 && position < cell_.extent[steepest]) {
      needed = {refinement::kind::cut, steepest, static_cast<int64_t>(position)};
      return std::nullopt;
    }
  }
  return visit_each(form.axes);
}

std::optional<bool> range_arithmetic::less_or_equal(const affine& a, const affine& b) {
  if ((a.axes | b.axes) == 0) return a.constant <= b.constant;
  const auto [a_least, a_most] = cell_.range_of(a);
  const auto [b_least, b_most] = cell_.range_of(b);
  if (a_most <= b_least || a_least > b_most) return a_most <= b_least;
  const result gap = add_scaled(b, -1, a);
  if (!gap) return std::nullopt;
  const auto [least, most] = cell_.range_of(*gap);
  if (least >= 0 || most < 0) return least >= 0;
  if (const std::optional<bool> implied = cell_.is_implied(*gap)) return implied;
  separate_signs(*gap);
  if (needed->how == refinement::kind::each && cell_.is_worth_limiting(gap->axes))
    needed = {refinement::kind::sides, 0, 0, *gap};
  return std::nullopt;
}

std::optional<bool> range_arithmetic::equal(const affine& a, const affine& b) {
  const std::optional<bool> at_most = less_or_equal(a, b);
  return at_most.value_or(false) ? less_or_equal(b, a) : at_most;
}

range_arithmetic::result range_arithmetic::choose(std::optional<bool> condition, const affine& yes,
                                                  const affine& no) {
  if (!condition) return std::nullopt;
  return *condition ? yes : no;
}

/// The multiples of the divisor come out of each slope. If what is left stays between two
/// multiples, the quotient is affine. If not, tiling an axis by its period leaves less.
range_arithmetic::result range_arithmetic::floor_quotient(const affine& a, int64_t divisor) {
  affine quotient(floor_div(a.constant, divisor));
  affine rest(floor_mod(a.constant, divisor));
  for_each_axis(a.axes, [&](int axis) {
    quotient.set_slope(axis, a.slope[axis] / divisor);
    rest.set_slope(axis, a.slope[axis] % divisor);
  });
  const auto [least, most] = cell_.range_of(rest);
  if (least >= 0 && most < divisor) return quotient;
  if (!fits(least - divisor) || !fits(most + divisor)) return halve(a.axes);

  for (unsigned axes = rest.axes; axes != 0 && cell_.free_axis() >= 0; axes &= axes - 1) {
    const int axis = std::countr_zero(axes);
    const int64_t period = divisor / std::gcd(divisor, rest.slope[axis]);
    if (cell_.extent[axis] / 2 >= period) {
      needed = {refinement::kind::tile, axis, period};
      return std::nullopt;
    }
  }
  const int64_t lowest = floor_div(static_cast<int64_t>(least), divisor);
  const int64_t highest = floor_div(static_cast<int64_t>(most), divisor);
  rest.constant -= (lowest + (highest - lowest + 1) / 2) * divisor;
  return separate_signs(rest);
}

range_arithmetic::result range_arithmetic::floor_remainder(const affine& a, int64_t divisor) {
  if (a.is_constant()) return floor_mod(a.constant, divisor);
  const result quotient = floor_quotient(a, divisor);
  return quotient ? add_scaled(a, -divisor, *quotient) : quotient;
}

range_arithmetic::result range_arithmetic::truncated_quotient(const affine& a, int64_t divisor) {
  const std::optional<bool> positive = less_or_equal(0, a);
  if (!positive) return std::nullopt;
  result size = add_scaled(0, *positive ? 1 : -1, a);
  if (size) size = floor_quotient(*size, std::abs(divisor));
  return size ? add_scaled(0, *positive == (divisor > 0) ? 1 : -1, *size) : size;
}

/// Each run of ones in the mask keeps the difference of two remainders.
range_arithmetic::result range_arithmetic::masked(const affine& a, int64_t mask) {
  if (mask < 0) {
    const result cleared = masked(a, ~mask);
    return cleared ? add_scaled(a, -1, *cleared) : cleared;
  }
  if (mask >= int64_t{1} << 62) return visit_each(a.axes);
  result kept = affine(0);
  int64_t sign = 1;
  // From the top down, since each remainder then tiles what the one before left.
  for (auto edges = static_cast<std::uint64_t>(mask ^ (mask << 1)); edges != 0 && kept;
       sign = -sign) {
    const std::uint64_t edge = std::bit_floor(edges);
    edges -= edge;
    const result below = floor_remainder(a, static_cast<int64_t>(edge));
    kept = below ? add_scaled(*kept, sign, *below) : below;
  }
  return kept;
}

range_arithmetic::result range_arithmetic::bitwise(operation applied, const affine& a,
                                                   const affine& b) {
  const auto lies_below = [&](const affine& low, const affine& high) {
    const auto [least, most] = cell_.range_of(low);
    return least >= 0 && most < alignment_of(high);
  };
  result common = affine(0);
  if (!lies_below(a, b) && !lies_below(b, a)) {
    if (!a.is_constant() && !b.is_constant()) return visit_each(a.axes | b.axes);
    common = a.is_constant() ? masked(b, a.constant) : masked(a, b.constant);
  }
  if (!common || applied == operation::bit_and) return common;
  const result only_a = add_scaled(a, -1, *common);
  const result of_b = add_scaled(b, applied == operation::bit_xor ? -1 : 0, *common);
  return only_a && of_b ? add_scaled(*only_a, 1, *of_b) : std::nullopt;
}

range_arithmetic::result range_arithmetic::by_constant(operation applied, const affine& a,
                                                       int64_t b) {
  if (applied == operation::shift_left || applied == operation::shift_right) {
    if (b < 0 || b > 62) return halve(a.axes);
    return applied == operation::shift_left ? add_scaled(0, int64_t{1} << b, a)
                                            : floor_quotient(a, int64_t{1} << b);
  }
  if (b == 0 || b == INT64_MIN) return halve(a.axes);
  if (applied == operation::ceil_div) {
    result rounded = add_scaled(0, b > 0 ? -1 : 1, a);
    if (rounded) rounded = floor_quotient(*rounded, std::abs(b));
    return rounded ? add_scaled(0, -1, *rounded) : rounded;
  }
  const result quotient = truncated_quotient(a, b);
  return quotient && applied == operation::remainder ? add_scaled(a, -b, *quotient) : quotient;
}

range_arithmetic::result range_arithmetic::apply(operation applied, const affine& a,
                                                 const affine& b) {
  if (applied == operation::add || applied == operation::subtract) {
    // Where it overflows, the general case names the values.
    const wide_int sum = applied == operation::add ? wide_int{a.constant} + b.constant
                                                   : wide_int{a.constant} - b.constant;
    if ((a.axes | b.axes) == 0 && fits(sum)) return static_cast<int64_t>(sum);
  }
  if ((a.axes | b.axes) == 0)
    return dcl::apply(applied, a.constant, b.constant).as_integer().value();
  switch (applied) {
    case operation::add: return add_scaled(a, 1, b);
    case operation::subtract: return add_scaled(a, -1, b);
    case operation::negate: return add_scaled(0, -1, a);
    case operation::bit_not: return add_scaled(-1, -1, a);
    case operation::multiply:
      if (!a.is_constant() && !b.is_constant()) return visit_each(a.axes | b.axes);
      return a.is_constant() ? add_scaled(0, a.constant, b) : add_scaled(0, b.constant, a);
    case operation::divide:
    case operation::remainder:
    case operation::ceil_div:
    case operation::shift_left:
    case operation::shift_right:
      return b.is_constant() ? by_constant(applied, a, b.constant) : visit_each(b.axes);
    case operation::bit_and:
    case operation::bit_or:
    case operation::bit_xor: return bitwise(applied, a, b);
    case operation::less: return choose(less_or_equal(b, a), 0, 1);
    case operation::less_equal: return choose(less_or_equal(a, b), 1, 0);
    case operation::greater: return choose(less_or_equal(a, b), 0, 1);
    case operation::greater_equal: return choose(less_or_equal(b, a), 1, 0);
    case operation::equal: return choose(equal(a, b), 1, 0);
    case operation::not_equal: return choose(equal(a, b), 0, 1);
    case operation::logical_not: return choose(equal(a, 0), 1, 0);
    case operation::min: return choose(less_or_equal(a, b), a, b);
    case operation::max: return choose(less_or_equal(b, a), a, b);
    case operation::abs: {
      const std::optional<bool> positive = less_or_equal(0, a);
      return positive ? add_scaled(0, *positive ? 1 : -1, a) : std::nullopt;
    }
    default: return visit_each(a.axes | b.axes);
  }
}

} // namespace dcl::clauses
