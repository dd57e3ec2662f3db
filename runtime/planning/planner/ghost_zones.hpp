// Deep halos. A part may also run a ghost zone of its neighbours' groups, which leaves it with
// current copies of what they write. The next launch then needs no exchange, if its own ghost zone
// is shallower.
//
// Ownership sees to it that every group finds its inputs, so any choice of ghost zones gives the
// same result. Nothing is predicted: a launch takes the deepest ghost zone that its data allows,
// and the deepest of all when it has to exchange anyway.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// The ghost zone for a launch with this cut. It notes in `job` which buffers are worth a ghost
/// zone. Every rank comes to the same answer.
ghost_zone choose_ghost_zone(job_state& job, const launch_request& request,
                             const std::vector<buffer_use>& uses, const cut& parts, bool is_tiled);

/// The share of `part` that one layer of ghost zone adds, with a neighbour on each side.
double growth_of(const geometry& sizes, const group_box& part, unsigned cut_dimensions);

} // namespace dcl::planner
