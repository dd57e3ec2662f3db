// The decisions that concern a launch which one worker runs alone.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// The demand of a launch that must run whole, if this one does better to run beside it than to
/// send it its results in every pass.
std::optional<demand> demand_that_draws(const job_state& job, const launch_request& request,
                                        const std::vector<buffer_use>& uses);

/// Whether users would mind that one worker does it all.
bool is_of_weight(const job_state& job, const launch_request& request,
                  const std::vector<buffer_use>& uses);

/// For the message about a launch that could not be cut. `collision` is what two parts would both
/// do, or "". It gives "" where the user has asked for that.
std::string why_uncut(const kernel_facts& kernel, const std::string& collision);

} // namespace dcl::planner
