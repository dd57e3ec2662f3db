// PTX's fundamental types, as instructions and declarations name them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dcl::ptx {

struct data_type {
  enum class family : std::uint8_t {
    untyped,
    natural,
    integer,
    real,
    half,
    half_pair,
    brain_half,
    brain_pair,
    predicate
  };
  family is = family::untyped;
  unsigned bits = 32;

  /// From "u32", "f16x2" and so on.
  static std::optional<data_type> named(std::string_view name);

  [[nodiscard]] bool is_signed() const { return is == family::integer; }
  [[nodiscard]] bool is_integral() const { return is <= family::integer; }
  /// Float or double. Halves are held as their bits.
  [[nodiscard]] bool is_real() const { return is == family::real; }
  /// Of 16 bits, alone or in a pair.
  [[nodiscard]] bool is_short_real() const { return is > family::real && is < family::predicate; }
  [[nodiscard]] bool is_pair() const { return is_short_real() && bits == 32; }
  /// For a short real, its type alone, and the bits after its point.
  [[nodiscard]] data_type lane() const {
    return {is < family::brain_half ? family::half : family::brain_half, 16};
  }
  [[nodiscard]] unsigned digits() const { return is < family::brain_half ? 10 : 7; }
  [[nodiscard]] unsigned bytes() const { return (bits + 7) / 8; }
  [[nodiscard]] data_type sized(unsigned other_bits) const { return {is, other_bits}; }

  [[nodiscard]] std::string in_ptx() const;
  [[nodiscard]] std::string in_llvm() const;
  /// As it is passed: integers are unsigned.
  [[nodiscard]] std::string in_opencl() const;
  /// As it is meant.
  [[nodiscard]] std::string signed_in_opencl() const;

  bool operator==(const data_type&) const = default;
};

constexpr data_type u32{data_type::family::natural, 32};
constexpr data_type u64{data_type::family::natural, 64};
constexpr data_type s32{data_type::family::integer, 32};
constexpr data_type f32{data_type::family::real, 32};
constexpr data_type f64{data_type::family::real, 64};
constexpr data_type pred{data_type::family::predicate, 1};

} // namespace dcl::ptx
