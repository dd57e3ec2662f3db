// The stage of a footprint that turns a factor's indices, cell by cell, into elements.
#pragma once

#include "runtime/planning/clauses/evaluator.hpp"
#include "runtime/planning/clauses/footprint.hpp"
#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::clauses {

/// The elements of one factor, counted within its own dimensions.
class factor_elements {
public:
  factor_elements(const access& touched, const factor& walked, const shape& extents,
                  evaluator& values)
      : access_(touched), factor_(walked), extents_(extents), values_(values) {}

  /// Adds what the cell touches, unless the arithmetic needs it divided. The evaluator has entered
  /// it.
  void collect(const cell& over, range_arithmetic& arithmetic);

  regions::region_union elements;
  /// How often an element was named. If that is the number of elements, none was named twice.
  double mentions = 0;
  /// These two are as in `footprint`.
  std::optional<stray_index> stray;
  int64_t least_dropped = 0;

private:
  void note_dropped(const access_index& index, int64_t value, int64_t extent);
  bool collect_list();
  std::optional<std::pair<affine, affine>> clipped(const cell& over, const access_index& index,
                                                   int64_t extent, range_arithmetic& arithmetic);

  const access& access_;
  const factor& factor_;
  const shape& extents_;
  evaluator& values_;
  std::vector<int64_t> listed_;
};

} // namespace dcl::clauses
