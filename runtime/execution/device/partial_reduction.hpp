// The sum, or the least and greatest, of some scalars, whatever order they come in.
#pragma once

#include <array>
#include <span>

#include "core/arithmetic.hpp"
#include "dcl/plan/numbers.hpp"

namespace dcl::device {

/// All of its state is integers, which ranks combine with an exact `+` or `min`.
///
/// A sum is a fixed-point number in base 2^32, wide enough for any double: its lowest bit stands
/// for 2^-1074, or for 1 in a sum of integers. Three more words count NaNs, and plus and minus
/// infinities. The extremes are keys that order as the values do, with NaNs beyond the infinities.
class partial_reduction {
public:
  enum class kind : std::uint8_t { sum, min, max };
  static constexpr std::size_t digits = 69;
  static constexpr std::size_t sum_words = digits + 3;

  partial_reduction(kind wanted, scalar type);

  [[nodiscard]] kind wanted() const { return wanted_; }
  [[nodiscard]] scalar type() const { return type_; }

  void add(const std::byte* values, int64_t count);
  void add_repeated(const std::byte* value, int64_t times);
  /// The first words of a sum, each below 2^62 in size.
  void add_words(std::span<const int64_t> words);
  void add_keys(int64_t least, int64_t greatest);

  /// To be replaced by their sum over the ranks, or for extremes by their minimum.
  [[nodiscard]] std::span<int64_t> words();
  /// A sum of reals is rounded once. One of integers that does not fit is an error.
  [[nodiscard]] number result() const;

private:
  void add_one(const std::byte* value, int64_t times);
  void add_real(double value, int64_t times);
  template <typename Real>
  bool add_as_pair(const std::byte* values, int64_t count);
  void add_scaled(wide_int amount, int bit);
  void carry();
  [[nodiscard]] number sum() const;
  [[nodiscard]] number extreme() const;

  kind wanted_;
  scalar type_;
  std::array<int64_t, sum_words> words_{};
};

} // namespace dcl::device
