// Joins what several parts did to the same elements. All data here is packed host memory.
#pragma once

#include <vector>

#include "dcl/plan/meta.hpp"

namespace dcl {

/// The element that leaves any other as it is.
std::vector<std::byte> identity_of(reduction combined, const type& element);

void reduce_into(std::byte* values, const std::byte* contributions, std::size_t count,
                 reduction combined, const type& element);

/// Takes each byte of `after` that differs from `before`.
void merge_changed_bytes(std::byte* values, const std::byte* before, const std::byte* after,
                         std::size_t bytes);

} // namespace dcl
