// The search for the fewest workers whose memory a job fits in.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

constexpr int most_workers_tried = 1 << 16;

struct capacity_advice {
  /// Empty if no team of up to `most_workers_tried` is enough.
  std::optional<int> workers;
  /// The answer would depend on the contents of index buffers.
  bool depends_on_data = false;
};

/// Plans these launches for larger and larger teams of equal workers.
capacity_advice fewest_workers(const job_state& job, const std::vector<launch_request>& launches,
                               memory_limits limits);

} // namespace dcl::planner
