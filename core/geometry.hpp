// The sizes of a launch, and boxes of its work-groups.
#pragma once

#include <array>

#include "core/span.hpp"

namespace dcl {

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
  std::array<span, 3> along{};

  static group_box whole(const geometry& of) {
    return {{span{0, of.groups(0)}, span{0, of.groups(1)}, span{0, of.groups(2)}}};
  }
  [[nodiscard]] int64_t count() const {
    return along[0].size() * along[1].size() * along[2].size();
  }
  [[nodiscard]] bool empty() const { return count() == 0; }
  friend bool operator==(const group_box&, const group_box&) = default;
};

} // namespace dcl
