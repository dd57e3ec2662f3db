#include "compiler/infer/folding.hpp"

namespace dcl::infer {
namespace {

int shift_of(wide bits) { return static_cast<int>(std::clamp<wide>(bits, 0, 63)); }

interval range_of_bits(kind is, interval a, interval b) {
  if (is == kind::bit_and && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : endless, b.low >= 0 ? b.high : endless)};
  wide top = 1;
  while (top <= hull(a, b).reach() && top < endless) top *= 2;
  if (top >= endless) return {};
  return {hull(a, b).low >= 0 ? 0 : -top, top - 1};
}

/// For an operation that rises with `a`, and moves one way with `b`.
interval range_by_corners(kind is, interval a, interval b) {
  const auto at = [&](wide x, wide y) {
    return magnitude(x) == endless ? x : folded(is, {x, y}, 0).value();
  };
  return {std::min(at(a.low, b.low), at(a.low, b.high)),
          std::max(at(a.high, b.low), at(a.high, b.high))};
}

} // namespace

std::optional<wide> folded(kind is, const std::vector<wide>& operands, int index) {
  const wide a = operands.front();
  const wide b = operands.back();
  switch (is) {
    case kind::quotient: return b == 0 ? 0 : a / b;
    case kind::remainder: return b == 0 ? 0 : a % b;
    case kind::ceil_quotient: return b == 0 ? 0 : -floor_divide(-a, b);
    case kind::shift_right: return a >> shift_of(b);
    case kind::power: return two_to(shift_of(a));
    case kind::bit_and: return a & b;
    case kind::bit_or: return a | b;
    case kind::bit_xor: return a ^ b;
    case kind::minimum: return std::min(a, b);
    case kind::maximum: return std::max(a, b);
    case kind::wrap: {
      const wide low = interval::of_type(std::abs(index), index < 0).low;
      return ((a - low) & (two_to(std::abs(index)) - 1)) + low;
    }
    case kind::at_least_zero: return a >= 0;
    case kind::zero: return a == 0;
    case kind::nonzero: return a != 0;
    default: return std::nullopt;
  }
}

interval range_of(kind is, const std::vector<poly>& operands, int index) {
  const interval a = operands.front().range();
  const interval b = operands.back().range();
  switch (is) {
    case kind::lookup:
    case kind::select: {
      interval all = b;
      for (std::size_t i = 1; i < operands.size(); ++i) all = hull(all, operands[i].range());
      return all;
    }
    case kind::quotient:
    case kind::ceil_quotient:
      if (b.low > 0) return range_by_corners(is, a, b);
      return b.low == 0 ? hull(a, {0, 0}) : interval{-a.reach(), a.reach()};
    case kind::remainder: {
      const wide most = b.reach() == endless ? endless : std::max<wide>(b.reach() - 1, 0);
      return {std::clamp<wide>(a.low, -most, 0), std::clamp<wide>(a.high, 0, most)};
    }
    case kind::shift_right: return range_by_corners(is, a, b);
    case kind::power: return {two_to(shift_of(a.low)), two_to(shift_of(a.high))};
    case kind::bit_and:
    case kind::bit_or:
    case kind::bit_xor: return range_of_bits(is, a, b);
    case kind::minimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case kind::maximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case kind::wrap: return interval::of_type(std::abs(index), index < 0);
    default: return {0, 1};
  }
}

} // namespace dcl::infer
