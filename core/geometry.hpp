// The sizes of a launch, and boxes of its work-groups.
#pragma once

#include <algorithm>
#include <array>

#include "core/span.hpp"

namespace dcl {

/// The most that an index of type `int` can reach.
constexpr std::int64_t most_int_elements = std::int64_t{1} << 31;

using triple = std::array<int64_t, 3>;

/// OpenCL's sizes. Dimensions that the launch lacks have size 1.
struct geometry {
  int dimensions = 1;
  triple global{1, 1, 1};
  /// 1 throughout where the launch leaves the local size to the driver.
  triple local{1, 1, 1};
  triple offset{};
  bool has_local = false;

  [[nodiscard]] int64_t groups(int d) const { return global[d] / local[d]; }
  [[nodiscard]] int64_t items() const { return global[0] * global[1] * global[2]; }
  [[nodiscard]] int64_t items_in_group() const { return local[0] * local[1] * local[2]; }
};

/// A box of work-groups. Without a local size, each work-item is a group.
struct group_box {
  /// A part of a cyclic cut comes again every `period` groups along one dimension, up to `end`.
  /// Its first block may begin before the launch does.
  struct repetition {
    int dimension = 0;
    /// 0 for a plain box.
    int64_t period = 0;
    int64_t end = 0;
    friend bool operator==(const repetition&, const repetition&) = default;
  };

  std::array<span, 3> along{};
  repetition cycle{};

  static group_box whole(const geometry& of) {
    return {{span{0, of.groups(0)}, span{0, of.groups(1)}, span{0, of.groups(2)}}};
  }
  [[nodiscard]] int64_t count() const {
    triple counts{along[0].size(), along[1].size(), along[2].size()};
    if (cycle.period > 0) {
      int64_t& block = counts[cycle.dimension];
      const int64_t reach = cycle.end - along[cycle.dimension].begin;
      block = reach / cycle.period * block + std::min(reach % cycle.period, block) +
              std::min<int64_t>(along[cycle.dimension].begin, 0);
    }
    return counts[0] * counts[1] * counts[2];
  }
  [[nodiscard]] bool empty() const { return count() == 0; }
  friend bool operator==(const group_box&, const group_box&) = default;
};

} // namespace dcl
