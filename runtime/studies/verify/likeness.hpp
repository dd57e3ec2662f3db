// The comparison of two results for a buffer, which a rehearsal ends with.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dcl/plan/types.hpp"

namespace dcl::verify {

using buffer_bytes = std::vector<std::byte>;

/// The first element that differs, other than in its padding.
std::optional<std::int64_t> first_unlike(const type& element, const buffer_bytes& a,
                                         const buffer_bytes& b);

/// Sums of reals round in the order of the atomics, so only a gross difference counts. `terms` are
/// what `a` is the sum of. `like_b` were found as `b` was, in other orders, and show the noise.
/// A sum that cancels is left with the rounding of the `greatest` value that it had on its way.
std::optional<std::int64_t> first_unlike_sum(const type& element, const buffer_bytes& a,
                                             const buffer_bytes& b,
                                             std::span<const buffer_bytes> terms,
                                             std::span<const buffer_bytes> like_b, double greatest);

} // namespace dcl::verify
