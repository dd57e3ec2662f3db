// A way to deal a launch's groups to two sides. Any two groups are parted by one of them.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

namespace dcl::verify {

/// Runs of `width` groups along a dimension go to each side in turn.
struct stripes {
  int dimension = 0;
  /// A power of two.
  std::int64_t width = 1;

  /// How many of the groups along its dimension go to side 0 or 1.
  [[nodiscard]] std::int64_t count(std::int64_t groups, int side) const {
    return groups / (2 * width) * width +
           std::clamp<std::int64_t>(groups % (2 * width) - side * width, 0, width);
  }
  std::strong_ordering operator<=>(const stripes&) const = default;
};

struct stripes_side {
  stripes of;
  int side = 0;
};

} // namespace dcl::verify
