#include "core/scalars.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "core/errors.hpp"

namespace dcl {
namespace {

static_assert(std::endian::native == std::endian::little);

struct scalar_facts {
  const char* name;
  std::size_t bytes;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

constexpr std::array<scalar_facts, 11> facts{{{"char", 1, INT8_MIN, INT8_MAX},
                                              {"uchar", 1, 0, UINT8_MAX},
                                              {"short", 2, INT16_MIN, INT16_MAX},
                                              {"ushort", 2, 0, UINT16_MAX},
                                              {"int", 4, INT32_MIN, INT32_MAX},
                                              {"uint", 4, 0, UINT32_MAX},
                                              {"long", 8, INT64_MIN, INT64_MAX},
                                              {"ulong", 8, 0, INT64_MAX},
                                              {"half", 2},
                                              {"float", 4},
                                              {"double", 8}}};

const scalar_facts& facts_of(scalar type) { return facts[static_cast<std::size_t>(type)]; }

/// Rounds to nearest, ties to even. A carry out of the fraction lands in the exponent, as it must.
std::uint16_t half_bits(double value) {
  const unsigned sign = std::signbit(value) ? 0x8000U : 0U;
  const double size = std::abs(value);
  if (std::isnan(value)) return static_cast<std::uint16_t>(sign | 0x7E00U);
  if (size >= 65520) return static_cast<std::uint16_t>(sign | 0x7C00U);
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  const auto steps = static_cast<unsigned>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return static_cast<std::uint16_t>(sign | ((static_cast<unsigned>(exponent + 14) << 10U) + steps));
}

double half_value(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -size : size;
}

template <typename Value>
Value read_as(const std::byte* from) {
  Value value{};
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename Value>
void write_as(Value value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

template <typename Value, typename... Base>
std::optional<Value> parse_all(std::string_view text, Base... base) {
  Value value{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (fault != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

void add_leaves(const type& whole, std::size_t offset, std::vector<leaf>& leaves) {
  if (whole.fields.empty()) {
    for (int lane = 0; lane < whole.lanes; ++lane) {
      leaves.push_back({whole.component, offset + lane * bytes_of(whole.component)});
    }
  }
  for (const field& member : whole.fields) {
    std::size_t count = 1;
    for (const std::size_t extent : member.extents) count *= extent;
    for (std::size_t i = 0; i < count; ++i) {
      add_leaves(member.of, offset + member.offset + i * member.of.bytes, leaves);
    }
  }
}

} // namespace

const char* name_of(scalar type) { return facts_of(type).name; }
std::size_t bytes_of(scalar type) { return facts_of(type).bytes; }

std::optional<scalar> scalar_named(std::string_view name) {
  for (std::size_t i = 0; i < facts.size(); ++i) {
    if (name == facts[i].name) return static_cast<scalar>(i);
  }
  return std::nullopt;
}

type scalar_type(scalar component, int lanes) {
  return {lanes == 1 ? name_of(component) : fmt::format("{}{}", name_of(component), lanes),
          bytes_of(component) * (lanes == 3 ? 4 : lanes),
          component,
          lanes,
          {}};
}

integer to_integer(scalar type, number value) {
  const scalar_facts& target = facts_of(type);
  const bool has_integer =
      !value.is_real() || (value.as_real() >= -0x1p63 && value.as_real() < 0x1p63);
  if (has_integer) {
    const integer whole =
        value.is_real() ? static_cast<std::int64_t>(value.as_real()) : value.as_integer();
    if (whole >= target.least && whole <= target.most) return whole;
  }
  throw input_error(fmt::format("{} does not fit in type {}", format(value), target.name));
}

double to_real(scalar type, number value) {
  if (type == scalar::f16) return half_value(half_bits(value.as_real()));
  if (type == scalar::f64) return value.as_real();
  // An integer goes straight to float, as in C: through a double it would be rounded twice.
  return value.is_real() ? static_cast<float>(value.as_real())
                         : static_cast<float>(value.as_integer().value());
}

number convert(scalar type, number value) {
  return is_real(type) ? number(to_real(type, value)) : number(to_integer(type, value));
}

void encode(scalar type, number value, std::byte* to) {
  const auto whole = [&] { return to_integer(type, value).value(); };
  switch (type) {
    case scalar::i8:
    case scalar::u8: return write_as(static_cast<std::uint8_t>(whole()), to);
    case scalar::i16:
    case scalar::u16: return write_as(static_cast<std::uint16_t>(whole()), to);
    case scalar::i32:
    case scalar::u32: return write_as(static_cast<std::uint32_t>(whole()), to);
    case scalar::i64:
    case scalar::u64: return write_as(whole(), to);
    case scalar::f16: return write_as(half_bits(value.as_real()), to);
    case scalar::f32: return write_as(static_cast<float>(to_real(type, value)), to);
    case scalar::f64: return write_as(value.as_real(), to);
  }
}

number decode(scalar type, const std::byte* from) {
  switch (type) {
    case scalar::i8: return read_as<std::int8_t>(from);
    case scalar::u8: return read_as<std::uint8_t>(from);
    case scalar::i16: return read_as<std::int16_t>(from);
    case scalar::u16: return read_as<std::uint16_t>(from);
    case scalar::i32: return read_as<std::int32_t>(from);
    case scalar::u32: return read_as<std::uint32_t>(from);
    case scalar::i64: return read_as<std::int64_t>(from);
    case scalar::f16: return half_value(read_as<std::uint16_t>(from));
    case scalar::f32: return static_cast<double>(read_as<float>(from));
    case scalar::f64: return read_as<double>(from);
    case scalar::u64: break;
  }
  const auto value = read_as<std::uint64_t>(from);
  if (value > INT64_MAX) {
    throw input_error(fmt::format("{} does not fit in a signed 64-bit integer", value));
  }
  return value;
}

number parse_parameter(std::string_view name, scalar type, std::string_view text) {
  const auto refuse = [&](std::string_view why) {
    return input_error(fmt::format("--set {}={}: {}", name, text, why));
  };
  const std::string_view digits = text.starts_with('+') ? text.substr(1) : text;
  std::optional<number> value = digits.starts_with("0x")
                                    ? parse_all<std::int64_t>(digits.substr(2), 16)
                                    : parse_all<std::int64_t>(digits);
  if (!value || (is_real(type) && digits == "-0")) {
    const bool suffixed = digits.ends_with('f') && !digits.ends_with("inf");
    const auto real = parse_all<double>(digits.substr(0, digits.size() - (suffixed ? 1 : 0)));
    if (!real) throw refuse("that is not a number");
    // 1e6 is a fair way to write an integer, as long as a double holds it exactly.
    if (!is_real(type) && *real != std::trunc(*real)) {
      throw refuse(fmt::format("'{}' has type {}, and takes a whole number", name, name_of(type)));
    }
    if (!is_real(type) && std::abs(*real) >= 0x1p53) {
      throw refuse(fmt::format("that does not fit in type {}", name_of(type)));
    }
    value = *real;
  }
  try {
    return convert(type, *value);
  } catch (const input_error&) {
    throw refuse(fmt::format("that does not fit in type {}", name_of(type)));
  }
}

std::vector<leaf> leaves_of(const type& whole) {
  std::vector<leaf> leaves;
  add_leaves(whole, 0, leaves);
  return leaves;
}

} // namespace dcl
