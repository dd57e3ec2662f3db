// Half-open intervals of integers, for elements, bytes and work-groups alike.
#pragma once

#include <algorithm>

#include "core/arithmetic.hpp"

namespace dcl {

/// The elements from `begin` up to, and without, `end`.
struct span {
  int64_t begin = 0;
  int64_t end = 0;

  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] int64_t size() const { return empty() ? 0 : end - begin; }
  [[nodiscard]] bool covers(span other) const {
    return other.empty() || (begin <= other.begin && other.end <= end);
  }
  friend bool operator==(span, span) = default;
};

/// The least span that covers both.
inline span hull(span a, span b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

inline span intersection(span a, span b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

/// Those k of `among` for which `at + step * k` is not negative.
inline span where_not_negative(wide_int at, wide_int step, span among) {
  if (among.empty() || (step == 0 && at < 0)) return {};
  if (step == 0) return among;
  const wide_int reach = floor_div_wide(at, step > 0 ? step : -step);
  const auto turn = static_cast<int64_t>(
      std::clamp<wide_int>(step > 0 ? -reach : reach + 1, among.begin, among.end));
  return step > 0 ? span{turn, among.end} : span{among.begin, turn};
}

} // namespace dcl
