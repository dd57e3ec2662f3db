// Merges, which join what several parts did to the same elements, in host memory.
#pragma once

#include <span>
#include <vector>

#include "core/scalars.hpp"
#include "dcl/plan/meta.hpp"

namespace dcl::commands {

/// The element that leaves any other as it is.
std::vector<std::byte> identity_of(reduction combined, const type& element);

/// `leaves` are those of one element.
void reduce_into(std::span<std::byte> values, const std::byte* contributions, reduction combined,
                 const std::vector<leaf>& leaves, std::size_t element_bytes);

/// Takes each byte of `after` that differs from `before`.
void merge_changed_bytes(std::byte* values, const std::byte* before, const std::byte* after,
                         std::size_t bytes);

} // namespace dcl::commands
