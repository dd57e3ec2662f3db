// Boxes of work-groups that stand for several: those of a cyclic cut, and those that reach past the
// launch's edges and go on from the opposite ones.
#pragma once

#include "runtime/planning/clauses/launch_facts.hpp"

namespace dcl::planner {

inline bool wraps_round(const geometry& sizes, const group_box& groups) {
  const group_box whole = group_box::whole(sizes);
  return !whole.along[0].covers(groups.along[0]) || !whole.along[1].covers(groups.along[1]) ||
         !whole.along[2].covers(groups.along[2]);
}

/// Calls `visit(group_box)` for each box within the launch that `groups` stands for. `groups` is no
/// longer than the launch, and begins less than a launch's length from it.
template <typename Visit>
void for_each_box(const geometry& sizes, const group_box& groups, Visit&& visit) {
  if (const auto [d, period, end] = groups.cycle; period > 0) {
    group_box box{groups.along};
    for (span block = groups.along[d]; block.begin < end;
         block = {block.begin + period, block.end + period}) {
      box.along[d] = intersection(block, {0, end});
      visit(box);
    }
    return;
  }
  if (!wraps_round(sizes, groups)) return visit(groups);
  for (int turns = 0; turns < 27; ++turns) {
    group_box box;
    for (int d = 0, rest = turns; d < 3; ++d, rest /= 3) {
      const int64_t shift = (rest % 3 - 1) * sizes.groups(d);
      box.along[d] = {std::max<int64_t>(groups.along[d].begin + shift, 0),
                      std::min(groups.along[d].end + shift, sizes.groups(d))};
    }
    if (!box.empty()) visit(box);
  }
}

} // namespace dcl::planner
