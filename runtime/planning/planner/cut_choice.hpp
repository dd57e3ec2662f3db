// The domain decomposition: a ranking of the ways to cut a launch. Every rank comes to the same
// order, from what all of them know.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// Those that have groups to cut, and that the meta-function allows. The last comes first.
std::vector<int> dimensions_to_cut(const job_state& job, const launch_request& request);

/// A box round the groups that may store anything. Stretches of idle ones at its ends are left out.
group_box active_groups(const launch_request& request, const std::vector<buffer_use>& uses);

/// The launch, less the stretches at its ends whose groups can have no effect at all.
group_box groups_to_run(const job_state& job, const launch_request& request,
                        const std::vector<buffer_use>& uses);

/// Whether the launch has no other dimension to cut, and each part takes from other workers a share
/// of the buffer that is spread all through it.
bool strides_through(const job_state& job, const launch_request& request, const buffer_use& use,
                     const cut& parts);

/// Not if it must be inspected, since a worker inspects one box of groups.
bool may_be_cyclic(const job_state& job, const launch_request& request,
                   const std::vector<buffer_use>& uses);

/// Whether it is a minor launch, cut along one dimension, one of whose parts touches another
/// worker's elements of a buffer that it writes.
bool straddles_owners(const job_state& job, const launch_request& request,
                      const std::vector<buffer_use>& uses, const cut& parts);

/// Whether the launch is small beside its largest buffer, as a boundary condition is.
bool is_minor(const job_state& job, const launch_request& request,
              const std::vector<buffer_use>& uses);

/// The best first. Whether a cut makes two parts write one element is not looked at. There are none
/// if the launch has nothing to cut, or its meta-function says `split none`.
std::vector<cut> ranked_cuts(const job_state& job, const launch_request& request,
                             const std::vector<buffer_use>& uses);

/// The worker that should run the launch if it is not cut.
worker_id worker_for_whole(const job_state& job, const launch_request& request,
                           const std::vector<buffer_use>& uses);

} // namespace dcl::planner
