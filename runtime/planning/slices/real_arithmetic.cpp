#include "runtime/planning/slices/real_arithmetic.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace dcl::slices {
namespace {

using result = std::optional<std::int64_t>;

constexpr float least_normal = std::numeric_limits<float>::min();
constexpr float infinity = std::numeric_limits<float>::infinity();

/// A double holds the product of two floats exactly. Their quotient or root comes to a float in it
/// only if that is exact.
struct bounds {
  double low = 0;
  double high = 0;
};

bounds bounds_in(std::int64_t held) {
  const auto [low, high] = std::bit_cast<std::array<float, 2>>(held);
  return {low, high};
}

/// Moves both ends out to a float, and then by `more` floats. A device may flush small values to 0.
result held(bounds exact, std::int64_t more = 0) {
  constexpr double largest = 1e38;
  const bool is_finite = exact.low > -largest && exact.high < largest;
  if (!is_finite) return std::nullopt;
  const auto outwards = [&](double end, float way) {
    auto near = static_cast<float>(end);
    const bool falls_short = way > 0 ? near < end : near > end;
    for (std::int64_t left = more + (falls_short ? 1 : 0); left > 0; --left)
      near = std::nextafter(near, way);
    return std::abs(near) < least_normal && (near > 0) != (way > 0) ? 0 : near;
  };
  return std::bit_cast<std::int64_t>(
      std::array{outwards(exact.low, -infinity), outwards(exact.high, infinity)});
}

/// Of two floats, which a double need not hold. It errs towards `way`.
double sum_of(double a, double b, double way) {
  const double sum = a + b;
  const double lost = std::abs(a) >= std::abs(b) ? b - (sum - a) : a - (sum - b);
  return lost != 0 && (lost > 0) == (way > 0) ? std::nextafter(sum, way) : sum;
}

template <typename Operation>
result at_corners(bounds a, bounds b, Operation apply) {
  const auto [low, high] = std::minmax(
      {apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low), apply(a.high, b.high)});
  return held({low, high});
}

result decided(bool holds, bool fails) {
  return holds || fails ? result(holds ? 1 : 0) : std::nullopt;
}

/// Devices differ on a value that the integer cannot hold.
result integer_from(bounds a, bool is_high, int bits, bool has_sign) {
  const double limit = std::ldexp(1.0, bits - 1);
  const double low = std::trunc(a.low);
  const double high = std::trunc(a.high);
  if (high - low > 1 || high >= limit || low < (has_sign ? -limit : 0)) return std::nullopt;
  return static_cast<std::int64_t>(is_high ? high : low);
}

} // namespace

result on_reals(const slice_instruction& operation, std::int64_t a, std::int64_t b) {
  using enum real_operation;
  const bounds x = bounds_in(a);
  const bounds y = bounds_in(b);
  const auto exactly = [](double value) { return held({value, value}); };
  constexpr std::int64_t largest_exact = std::int64_t{1} << 53;
  switch (static_cast<real_operation>(operation.value)) {
    case from_float: return exactly(std::bit_cast<float>(static_cast<std::int32_t>(a)));
    case from_double: return exactly(std::bit_cast<double>(a));
    case from_integer:
      if (a > largest_exact || a < (b != 0 ? -largest_exact : 0)) return std::nullopt;
      return exactly(static_cast<double>(a));
    case add: return held({sum_of(x.low, y.low, -infinity), sum_of(x.high, y.high, infinity)});
    case multiply: return at_corners(x, y, std::multiplies());
    case divide: return y.low > 0 || y.high < 0 ? at_corners(x, y, std::divides()) : std::nullopt;
    case root: return x.low >= 0 ? held({std::sqrt(x.low), std::sqrt(x.high)}) : std::nullopt;
    case loosen: return held(x, b);
    case negate: return held({-x.high, -x.low});
    case least: return held({std::min(x.low, y.low), std::min(x.high, y.high)});
    case round_down: return held({std::floor(x.low), std::floor(x.high)});
    case round_away: return held({std::round(x.low), std::round(x.high)});
    case round_to_even: return held({std::nearbyint(x.low), std::nearbyint(x.high)});
    case less: return decided(x.high < y.low, x.low >= y.high);
    case equal:
      return decided(x.low == y.high && x.high == y.low, x.high < y.low || x.low > y.high);
    case low_integer: return integer_from(x, false, operation.bits, b != 0);
    default: return integer_from(x, true, operation.bits, b != 0);
  }
}

} // namespace dcl::slices
