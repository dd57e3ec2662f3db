// The extents of a row-major array, such as a buffer or a dataset.
#pragma once

#include <string>
#include <vector>

#include "core/arithmetic.hpp"

namespace dcl {

using shape = std::vector<int64_t>;

/// The number of elements in dimensions `from` and later.
int64_t volume(const shape& extents, std::size_t from = 0);
/// The indices of an element that is counted in memory order.
shape indices_of(int64_t element, const shape& extents);
/// "[4, 3]".
std::string bracketed(const shape& values);

} // namespace dcl
