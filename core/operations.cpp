#include "core/operations.hpp"

#include "core/errors.hpp"

namespace dcl {
namespace {

number apply_to_integers(operation applied, integer a, integer b) {
  switch (applied) {
    case operation::remainder: return a % b;
    case operation::shift_left: return a << b;
    case operation::shift_right: return a >> b;
    case operation::bit_and: return a & b;
    case operation::bit_or: return a | b;
    case operation::bit_xor: return a ^ b;
    case operation::ceil_div: return ceil_div(a, b);
    case operation::round_up: return round_up(a, b);
    case operation::bit_not: return ~a;
    default: throw internal_error("an operation has no meaning for integers");
  }
}

template <typename Value>
number apply_to(operation applied, Value a, Value b) {
  const double x = number(a).as_real();
  switch (applied) {
    case operation::add: return a + b;
    case operation::subtract: return a - b;
    case operation::multiply: return a * b;
    case operation::divide: return a / b;
    case operation::less: return a < b;
    case operation::less_equal: return a <= b;
    case operation::greater: return a > b;
    case operation::greater_equal: return a >= b;
    case operation::equal: return a == b;
    case operation::not_equal: return a != b;
    case operation::min: return min(a, b);
    case operation::max: return max(a, b);
    case operation::negate: return -a;
    case operation::logical_not: return x == 0;
    case operation::abs: return abs(a);
    case operation::pow: return pow(x, number(b).as_real());
    case operation::sqrt: return sqrt(x);
    case operation::exp: return exp(x);
    case operation::log: return log(x);
    case operation::log2: return log2(x);
    case operation::sin: return sin(x);
    case operation::cos: return cos(x);
    case operation::floor: return floor(x);
    case operation::ceil: return ceil(x);
    default: break;
  }
  if constexpr (std::same_as<Value, integer>) return apply_to_integers(applied, a, b);
  throw internal_error("an operation on integers was given a real");
}

} // namespace

number apply(operation applied, number a, number b) {
  return a.is_real() || b.is_real() ? apply_to(applied, a.as_real(), b.as_real())
                                    : apply_to(applied, a.as_integer(), b.as_integer());
}

} // namespace dcl
