// The elements that an index takes over a cell that is not a box, or with runs of varying length.
#pragma once

#include <optional>

#include "runtime/planning/clauses/cell.hpp"

namespace dcl::clauses {

struct named_elements {
  regions::region elements;
  /// How often an element was named, or infinity if that is not known.
  double mentions = 0;
};

/// `times` copies, each `stride` after the last.
struct repetition {
  int64_t stride = 0;
  int64_t times = 0;
};

/// The elements from `start` to `start + more`, at each point within the cell's limits, and their
/// copies. Empty unless they come down to rows along one axis, with a run in each.
std::optional<named_elements> limited_values(const cell& over, const affine& start,
                                             const affine& more, std::vector<repetition> copies);

} // namespace dcl::clauses
