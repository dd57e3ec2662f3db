// The overlap of communication and computation, which divides a part so that most of it can run
// while an exchange is under way.
#pragma once

#include "runtime/planning/planner/step.hpp"

namespace dcl::planner {

struct part_pieces {
  /// Touches nothing that the exchange brings, and writes nothing that it sends. It may be empty.
  group_box interior;
  /// The rest of the part.
  std::vector<group_box> edges;
};

/// `during` is the step's own input exchange, or the next step's. There is no interior unless it is
/// at least half the part.
part_pieces pieces_of(const step& launched, const group_box& part, const exchange& during,
                      int workers);

} // namespace dcl::planner
