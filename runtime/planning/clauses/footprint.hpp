// The exact elements that a box of work-groups may touch through one access.
#pragma once

#include <optional>

#include "runtime/planning/clauses/launch_facts.hpp"

namespace dcl::clauses {

/// An index that came from a buffer, and was dropped. Unlike a stencil's, it is probably a mistake.
struct stray_index {
  spec_location where;
  int parameter = 0;
  int64_t index = 0;
  int64_t extent = 0;
};

struct footprint {
  regions::region elements;
  /// A bit for each dimension of the launch along which it is proven that no two groups share an
  /// element.
  unsigned separate_along = 0;
  /// The first, other than padding.
  std::optional<stray_index> stray{};
  /// Of the indices that depend on an index buffer and may have been dropped. It is 0 for none,
  /// and one past the end counts as the least integer.
  int64_t least_dropped = 0;
};

constexpr int64_t unlimited_cells = INT64_MAX;

/// Works on whole cells of items, and divides a cell only where an expression is not affine in it.
/// Gives up, with an empty result, rather than visit more than `most_cells`. A fault in the
/// meta-function throws input_error, with its place.
std::optional<footprint> footprint_of(const launch_facts& launch, const access& touched,
                                      const group_box& groups, int64_t most_cells = unlimited_cells,
                                      const index_buffers& indices = {});

} // namespace dcl::clauses
