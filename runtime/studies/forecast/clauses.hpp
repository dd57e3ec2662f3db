// Which clauses of a meta-function make a step's bytes travel.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl {

/// For each access of the launch's meta-function, the bytes that this task's part receives for it,
/// or sends back. An element that several name goes to the first, so the figures add up.
std::vector<double> bytes_by_access(const job_state& job, const launch_request& request,
                                    const task& own);

} // namespace dcl
