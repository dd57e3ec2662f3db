// Loads such as `x[columns[k] * step]`, whose address is one index from a buffer, changed only by
// uniform values. What a part touches there follows from the indices that it reads, with no walk.
#pragma once

#include "runtime/planning/slices/slice_walk.hpp"

namespace dcl::slices {

struct gather {
  /// The instruction that touches, and the one that loads its index.
  int touch = 0;
  int load = 0;
  /// The operations between the two, in order.
  std::vector<int> chain{};
};

std::vector<gather> gathers_of(const slice_program& program);

/// The instructions that touch the buffer, but for the loads whose values the slice uses.
std::vector<int> touches_beside_indices(const slice_program& program);

/// Adds what the gather touches for each index in `read`, a region of its index buffer.
void add_gathered(const gather& one, const walk_request& asked, const regions::region& read,
                  walk_findings& into);

} // namespace dcl::slices
