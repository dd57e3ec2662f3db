// Runs that repeat while their ends move at different rates, like the rows of a triangle.
#pragma once

#include <vector>

#include "core/span.hpp"

namespace dcl::regions {

/// Where a run begins or ends, and how far that moves from one repeat to the next.
struct edge {
  int64_t at = 0;
  int64_t step = 0;

  [[nodiscard]] edge after(int64_t repeats) const { return {at + step * repeats, step}; }
  friend bool operator==(edge, edge) = default;
};

/// A finite set. In each repeat no run is empty, and each ends no later than the next begins, which
/// for the last run is the first of the repeat after. Edges are numbered through all the repeats,
/// so an even one begins a run.
struct slant {
  /// Those of the first repeat.
  std::vector<edge> edges;
  int64_t repeats = 0;

  [[nodiscard]] int64_t period() const { return edges.front().step; }
  [[nodiscard]] int64_t edge_count() const { return repeats * std::ssize(edges); }
  [[nodiscard]] edge operator[](int64_t number) const {
    return edges[number % std::ssize(edges)].after(number / std::ssize(edges));
  }
  [[nodiscard]] span bounds() const {
    return {edges.front().at, edges.back().after(repeats - 1).at};
  }
  /// Each repeat reaches from its first edge to that of the next. The answer may be out of range.
  [[nodiscard]] int64_t repeat_at(int64_t position) const {
    return floor_div(position - edges.front().at, period());
  }
  /// How many edges are not past `position`, which is a member if that is odd.
  [[nodiscard]] int64_t edges_up_to(int64_t position) const;

  /// The least member that is not below `from`, or INT64_MAX.
  [[nodiscard]] int64_t first_from(int64_t from) const;
  /// One past the greatest member below `limit`, of which there is one.
  [[nodiscard]] int64_t end_before(int64_t limit) const;
  [[nodiscard]] int64_t count_below(int64_t limit) const;

  /// With every repeat, before and after, that keeps the rules. Two parts of one triangle then have
  /// equal slants, and can be joined.
  [[nodiscard]] slant extended() const;
  /// Only the repeats that `part`, which is within the bounds, touches.
  [[nodiscard]] slant around(span part) const;

  /// Calls `visit(span)` for each run, or what of it lies `within`, in ascending order.
  template <typename Visit>
  void for_each_run(span within, Visit&& visit) const {
    for (int64_t i = edges_up_to(within.begin) / 2 * 2; i < edge_count(); i += 2) {
      const int64_t begin = std::max((*this)[i].at, within.begin);
      if (begin >= within.end) break;
      visit(span{begin, std::min((*this)[i + 1].at, within.end)});
    }
  }

  friend bool operator==(const slant&, const slant&) = default;
};

} // namespace dcl::regions
