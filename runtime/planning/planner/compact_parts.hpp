// What the choice of a cut needs to know about compact storage.
#pragma once

#include "runtime/planning/planner/cut.hpp"
#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// The buffers that a launch passes for pointers whose addresses its kernel cannot translate.
std::vector<buffer_id> unfoldable_buffers(const job_state& job, const launch_request& request);

/// Whether a typical part of these slabs writes elements that lie so far apart, like the planes of
/// a structure of arrays, that it is spared the gaps.
bool stores_compactly(const job_state& job, const launch_request& request,
                      const std::vector<buffer_use>& uses, const cut& slabs);

} // namespace dcl::planner
