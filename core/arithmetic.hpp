// Division that rounds down, which periodic sets need on both sides of zero. Divisors are positive.
#pragma once

#include <cstdint>

namespace dcl {

using std::int64_t;
__extension__ using wide_int = __int128;

constexpr int64_t floor_mod(int64_t a, int64_t b) { return a % b < 0 ? a % b + b : a % b; }
constexpr int64_t floor_div(int64_t a, int64_t b) { return a % b < 0 ? a / b - 1 : a / b; }
constexpr wide_int floor_div_wide(wide_int a, wide_int b) { return a % b < 0 ? a / b - 1 : a / b; }

} // namespace dcl
