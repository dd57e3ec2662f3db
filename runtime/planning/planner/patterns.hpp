// The analysis that recognises the exchanges that MPI has a collective call for. Every rank comes
// to the same answer, and only those that take part in such an exchange do work in proportion to
// the team's size.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// A message longer than this is bound by bandwidth, and goes by itself, in pieces.
constexpr int64_t piece_bytes = int64_t{1} << 22;

/// `own` is any one worker's task, which has this buffer's inputs. The ownership is that before.
std::optional<collective> pattern_of_inputs(const job_state& job, buffer_id buffer,
                                            const distribution& needs, const task& own);

std::optional<collective> pattern_of_results(const job_state& job, buffer_id buffer,
                                             const distribution& changed, merge_rule rule);

} // namespace dcl::planner
