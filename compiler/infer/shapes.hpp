// A flat index as one index for each dimension of its buffer.
#pragma once

#include "compiler/infer/scope.hpp"

namespace dcl::infer {

struct coordinate {
  poly index;
  /// Empty if it is not known.
  std::optional<poly> extent;
  bool wraps = false;
};

/// It stays flat unless each index but the first is proved to lie within its extent.
std::vector<coordinate> coordinates_of(const poly& flat, const std::vector<poly>& extents,
                                       scope& known);

} // namespace dcl::infer
