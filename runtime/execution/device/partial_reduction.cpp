#include "runtime/execution/device/partial_reduction.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/errors.hpp"
#include "core/scalars.hpp"

namespace dcl::device {
namespace {

constexpr int64_t digit_mask = 0xFFFFFFFF;
constexpr std::size_t nans = partial_reduction::digits;
constexpr std::size_t plus_infinities = nans + 1;
constexpr std::size_t minus_infinities = nans + 2;

/// Turns a double's bits into its key, and back.
int64_t flip_negative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

wide_int integer_at(scalar type, const std::byte* value) {
  if (type != scalar::u64) return decode(type, value).as_integer().value();
  std::uint64_t bits = 0;
  std::memcpy(&bits, value, sizeof bits);
  return bits;
}

} // namespace

partial_reduction::partial_reduction(kind wanted, scalar type) : wanted_(wanted), type_(type) {
  if (wanted != kind::sum) words_[0] = words_[1] = INT64_MAX;
}

/// `amount` is below 2^94 in size.
void partial_reduction::add_scaled(wide_int amount, int bit) {
  amount *= wide_int{1} << (bit % 32);
  int64_t* digit = &words_[bit / 32];
  for (int i = 0; i < 3; ++i, amount >>= 32) digit[i] += static_cast<int64_t>(amount & digit_mask);
  digit[3] += static_cast<int64_t>(amount);
}

void partial_reduction::add_one(const std::byte* value, int64_t times) {
  if (!is_real(type_)) {
    const wide_int whole = integer_at(type_, value);
    if (wanted_ == kind::sum) return add_scaled(whole * times, 0);
    const auto key = static_cast<int64_t>(type_ == scalar::u64 ? whole + INT64_MIN : whole);
    return add_keys(key, key);
  }
  add_real(decode(type_, value).as_real(), times);
}

void partial_reduction::add_real(double value, int64_t times) {
  const auto bits = std::bit_cast<int64_t>(value);
  if (wanted_ != kind::sum) return add_keys(flip_negative(bits), flip_negative(bits));
  const auto exponent = static_cast<int>((bits >> 52) & 2047);
  const int64_t fraction = bits & ((int64_t{1} << 52) - 1);
  if (exponent == 2047) {
    ++words_[fraction != 0 ? nans : bits < 0 ? minus_infinities : plus_infinities];
    return;
  }
  const int64_t size = exponent == 0 ? fraction : fraction | (int64_t{1} << 52);
  add_scaled(wide_int{bits < 0 ? -size : size} * times, std::max(exponent, 1) - 1);
}

/// A pair of doubles holds a sum exactly until its values span over about 100 bits, and is ten
/// times as quick to add to. Returns false, and adds nothing, if it has lost a bit.
template <typename Real>
bool partial_reduction::add_as_pair(const std::byte* values, int64_t count) {
  // Leaves in `lost` exactly what the rounding has lost: a NaN after an overflow.
  const auto two_sum = [](double& total, double& lost) {
    const double rounded = total + lost;
    const double taken = rounded - total;
    lost = (total - (rounded - taken)) + (lost - taken);
    total = rounded;
  };
  // Several pairs take turns, so that a compiler can use vectors.
  constexpr int64_t lanes = 4;
  std::array<double, lanes> high{};
  std::array<double, lanes> low{};
  std::array<double, lanes> all_lost{};
  const auto add_lanes = [&](const std::array<Real, lanes>& next) {
    for (int64_t lane = 0; lane < lanes; ++lane) {
      double lost = next[lane];
      two_sum(high[lane], lost);
      two_sum(low[lane], lost);
      all_lost[lane] += std::abs(lost);
    }
  };
  std::array<Real, lanes> next{};
  for (; count >= lanes; count -= lanes, values += sizeof next) {
    std::memcpy(next.data(), values, sizeof next);
    add_lanes(next);
  }
  next = {};
  std::memcpy(next.data(), values, count * sizeof(Real));
  add_lanes(next);
  if (all_lost != std::array<double, lanes>{}) return false;
  for (int64_t lane = 0; lane < lanes; ++lane) {
    add_real(high[lane], 1);
    add_real(low[lane], 1);
  }
  return true;
}

void partial_reduction::add(const std::byte* values, int64_t count) {
  if (wanted_ == kind::sum && ((type_ == scalar::f64 && add_as_pair<double>(values, count)) ||
                               (type_ == scalar::f32 && add_as_pair<float>(values, count))))
    return carry();
  constexpr int64_t adds_between_carries = 1 << 24;
  const std::size_t bytes = bytes_of(type_);
  for (int64_t i = 1; i <= count; ++i, values += bytes) {
    add_one(values, 1);
    if (i % adds_between_carries == 0) carry();
  }
  carry();
}

void partial_reduction::add_repeated(const std::byte* value, int64_t times) {
  constexpr int64_t most_at_once = 1 << 29;
  for (; times > 0; times -= most_at_once) {
    add_one(value, std::min(times, most_at_once));
    carry();
  }
}

void partial_reduction::add_words(std::span<const int64_t> words) {
  for (std::size_t i = 0; i < words.size(); ++i) words_[i] += words[i];
  carry();
}

void partial_reduction::add_keys(int64_t least, int64_t greatest) {
  words_[0] = std::min(words_[0], least);
  words_[1] = std::min(words_[1], ~greatest);
}

/// Leaves every digit but the last between 0 and 2^32, and the sign in the last.
void partial_reduction::carry() {
  for (std::size_t i = 0; wanted_ == kind::sum && i + 1 < digits; ++i) {
    words_[i + 1] += words_[i] >> 32;
    words_[i] &= digit_mask;
  }
}

std::span<int64_t> partial_reduction::words() {
  return {words_.data(), wanted_ == kind::sum ? sum_words : 2};
}

number partial_reduction::result() const { return wanted_ == kind::sum ? sum() : extreme(); }

number partial_reduction::sum() const {
  if (words_[nans] > 0 || (words_[plus_infinities] > 0 && words_[minus_infinities] > 0))
    return std::nan("");
  if (words_[plus_infinities] > 0 || words_[minus_infinities] > 0)
    return words_[plus_infinities] > 0 ? HUGE_VAL : -HUGE_VAL;
  partial_reduction size = *this;
  size.carry();
  const bool is_negative = size.words_[digits - 1] < 0;
  if (is_negative) {
    for (int64_t& digit : size.words_) digit = -digit;
    size.carry();
  }
  int top = digits - 1;
  while (top > 2 && size.words_[top] == 0) --top;
  wide_int leading = 0;
  for (int i = top; i > top - 3; --i) leading = (leading << 32) + size.words_[i];
  if (!is_real(type_)) {
    leading = is_negative ? -leading : leading;
    if (top > 2 || leading < INT64_MIN || leading > INT64_MAX)
      throw input_error("the sum overflows a 64-bit integer");
    return static_cast<int64_t>(leading);
  }
  // Where digits are dropped, over 64 bits lead, and the lowest can stand for all that is below.
  // A sum small enough to be subnormal has no more bits than a subnormal holds.
  if (std::any_of(size.words_.begin(), size.words_.begin() + top - 2,
                  [](int64_t digit) { return digit != 0; }))
    leading |= 1;
  const double rounded = std::ldexp(static_cast<double>(leading), 32 * (top - 2) - 1074);
  return is_negative ? -rounded : rounded;
}

number partial_reduction::extreme() const {
  const int64_t key = wanted_ == kind::min ? words_[0] : ~words_[1];
  if (type_ == scalar::u64) {
    const int64_t bits = key ^ INT64_MIN;
    return decode(type_, std::as_bytes(std::span(&bits, 1)).data());
  }
  if (!is_real(type_)) return key;
  const auto value_of = [](int64_t of) { return std::bit_cast<double>(flip_negative(of)); };
  return std::isnan(value_of(words_[0])) || std::isnan(value_of(~words_[1])) ? std::nan("")
                                                                             : value_of(key);
}

} // namespace dcl::device
