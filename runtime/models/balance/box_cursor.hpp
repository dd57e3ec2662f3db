// A cursor that hands out a part's groups in order, in boxes of about the size that is asked for.
#pragma once

#include <algorithm>

#include "runtime/planning/clauses/launch_facts.hpp"

namespace dcl::balance {

/// A row is cut at multiples of `fine`, or of `coarse` where a piece has `least_coarse` groups.
struct row_grains {
  int64_t fine = 1;
  int64_t coarse = 1;
  int64_t least_coarse = 1;

  /// About `wanted` of the `left` groups of a row.
  [[nodiscard]] int64_t take(int64_t wanted, int64_t left) const {
    const int64_t most = std::min(wanted, left);
    if (most >= least_coarse) return most / coarse * coarse;
    const int64_t taken = std::max(most / fine * fine, fine);
    return left - taken < fine ? left : taken;
  }
};

class box_cursor {
public:
  box_cursor(const group_box& part, row_grains grains)
      : part_(part),
        grains_(grains),
        at_{part.along[0].begin, part.along[1].begin, part.along[2].begin} {}

  [[nodiscard]] bool is_at_end() const { return part_.empty() || at_[2] == part_.along[2].end; }

  /// Whole planes, or else whole rows, or else a stretch of one.
  group_box next(int64_t groups) {
    group_box box = part_;
    int d = 0;
    int64_t layer = 1;
    for (; d < 2 && at_[d] == part_.along[d].begin && groups >= layer * part_.along[d].size(); ++d)
      layer *= part_.along[d].size();
    const int64_t left = part_.along[d].end - at_[d];
    box.along[d] = {
        at_[d], at_[d] + (d == 0 ? grains_.take(groups, left) : std::min(groups / layer, left))};
    for (int outer = d + 1; outer < 3; ++outer) box.along[outer] = {at_[outer], at_[outer] + 1};
    for (at_[d] = box.along[d].end; d < 2 && at_[d] == part_.along[d].end; ++at_[++d])
      at_[d] = part_.along[d].begin;
    return box;
  }

private:
  group_box part_;
  row_grains grains_;
  triple at_;
};

} // namespace dcl::balance
