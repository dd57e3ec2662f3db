// The walk that takes cells through a factor's conditions and loops, and divides them where the
// arithmetic asks.
#pragma once

#include "runtime/planning/clauses/factor_elements.hpp"

namespace dcl::clauses {

/// Stops when `cells_left` goes below 0.
class factor_walk {
public:
  factor_walk(const access& touched, const factor& walked, const shape& extents, evaluator& values,
              int64_t& cells_left)
      : found(touched, walked, extents, values),
        access_(touched),
        factor_(walked),
        values_(values),
        cells_left_(cells_left) {}

  /// Goes on from this enclosure. It may change the cell.
  void walk(cell& over, std::size_t stage);

  factor_elements found;

private:
  void refine(cell& over, std::size_t stage, const refinement& needed);
  bool walk_rows_together(const cell& over, std::size_t stage);
  bool passes(const enclosure& around, cell& over, range_arithmetic& arithmetic);

  const access& access_;
  const factor& factor_;
  evaluator& values_;
  int64_t& cells_left_;
};

} // namespace dcl::clauses
