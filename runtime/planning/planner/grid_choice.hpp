// The choice of whether to cut a launch along two or three dimensions at once.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// The ways of the grid that would make a loop of this launch clearly faster than any slabs would,
/// wherever its data is now. `dimensions` are those that may be cut.
std::optional<triple> better_grid(const job_state& job, const launch_request& request,
                                  const std::vector<buffer_use>& uses,
                                  const std::vector<int>& dimensions);

/// A part of a grid holds whole rows or planes, most of which it never touches. Up to this many
/// bytes of a buffer, that is no reason against the grid.
double bytes_free_to_hold(const job_state& job);

} // namespace dcl::planner
