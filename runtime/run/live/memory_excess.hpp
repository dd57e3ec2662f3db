// The account of why a rank has held far more than its share of a job's buffers.
#pragma once

#include "runtime/planning/planner/job_state.hpp"
#include "runtime/planning/planner/storage_sizing.hpp"

namespace dcl::live {

/// "" unless the worker has. It goes on from "rank 3 ".
std::string memory_excess(const planner::storage_sizing::peak_figures& peak,
                          const planner::job_state& job, worker_id worker);

} // namespace dcl::live
