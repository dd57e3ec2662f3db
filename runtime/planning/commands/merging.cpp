#include "runtime/planning/commands/merging.hpp"

#include <cstring>
#include <limits>

#include "core/errors.hpp"

namespace dcl::commands {
namespace {

/// Calls `visit` with a value of the C++ type for a scalar.
template <typename Visit>
void with_type(scalar type, Visit visit) {
  switch (type) {
    case scalar::i8: return visit(std::int8_t{});
    case scalar::u8: return visit(std::uint8_t{});
    case scalar::i16: return visit(std::int16_t{});
    case scalar::u16: return visit(std::uint16_t{});
    case scalar::i32: return visit(std::int32_t{});
    case scalar::u32: return visit(std::uint32_t{});
    case scalar::i64: return visit(std::int64_t{});
    case scalar::u64: return visit(std::uint64_t{});
    case scalar::f32: return visit(float{});
    case scalar::f64: return visit(double{});
    case scalar::f16: throw input_error("OpenCL has no atomics for half, so it cannot be reduced");
  }
}

template <typename Value>
Value identity(reduction combined) {
  using limits = std::numeric_limits<Value>;
  if constexpr (limits::is_integer) {
    if (combined == reduction::min || combined == reduction::max)
      return combined == reduction::min ? limits::max() : limits::min();
    return combined == reduction::bit_and ? static_cast<Value>(-1) : Value{0};
  } else {
    if (combined == reduction::min || combined == reduction::max)
      return combined == reduction::min ? limits::infinity() : -limits::infinity();
    if (combined != reduction::add)
      throw input_error("reals can be reduced only with +, min and max");
    return -Value{0};
  }
}

template <typename Value>
Value combine(reduction combined, Value a, Value b) {
  if (combined == reduction::min) return b < a ? b : a;
  if (combined == reduction::max) return a < b ? b : a;
  if constexpr (std::numeric_limits<Value>::is_integer) {
    // Atomics wrap round.
    const auto x = static_cast<std::make_unsigned_t<Value>>(a);
    const auto y = static_cast<std::make_unsigned_t<Value>>(b);
    if (combined == reduction::add) return static_cast<Value>(x + y);
    return static_cast<Value>(combined == reduction::bit_and  ? x & y
                              : combined == reduction::bit_or ? x | y
                                                              : x ^ y);
  } else {
    return a + b;
  }
}

} // namespace

std::vector<std::byte> identity_of(reduction combined, const type& element) {
  std::vector<std::byte> bytes(element.bytes);
  for (const leaf& part : leaves_of(element)) {
    with_type(part.type, [&]<typename Value>(Value) {
      const auto value = identity<Value>(combined);
      std::memcpy(&bytes[part.offset], &value, sizeof value);
    });
  }
  return bytes;
}

void reduce_into(std::span<std::byte> values, const std::byte* contributions, reduction combined,
                 const std::vector<leaf>& leaves, std::size_t element_bytes) {
  for (const leaf& part : leaves) {
    with_type(part.type, [&]<typename Value>(Value a) {
      for (std::size_t at = part.offset; at < values.size(); at += element_bytes) {
        Value b{};
        std::memcpy(&a, &values[at], sizeof a);
        std::memcpy(&b, contributions + at, sizeof b);
        a = combine(combined, a, b);
        std::memcpy(&values[at], &a, sizeof a);
      }
    });
  }
}

void merge_changed_bytes(std::byte* values, const std::byte* before, const std::byte* after,
                         std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) values[i] = after[i] != before[i] ? after[i] : values[i];
}

} // namespace dcl::commands
