// Which clauses of a meta-function make a step's bytes travel.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::forecast {

/// For each access of the launch's meta-function, the bytes that this task's part receives for it,
/// or sends back. An element that several name goes to the first, so the figures add up.
std::vector<double> bytes_by_access(const planner::job_state& job,
                                    const planner::launch_request& request,
                                    const planner::task& own);

} // namespace dcl::forecast
