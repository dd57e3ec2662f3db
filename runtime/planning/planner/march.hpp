// The test for a loop that goes through a buffer plane by plane, and touches the same few rows of
// each. Its layout can then be settled once, and not as each plane comes.
#pragma once

#include "runtime/planning/planner/held_layout.hpp"

namespace dcl::planner {

class march {
public:
  /// `added` are the runs of a step that has made a worker hold more. If they are the third to be
  /// alike and evenly spaced, it gives them with all that would follow up to the buffer's end.
  std::optional<byte_runs> foresee(const byte_runs& added, int64_t whole_bytes, compaction how);

private:
  /// The bounds of the latest that were added, the newest last.
  std::vector<span> recent_;
};

} // namespace dcl::planner
