// Cuts that put each work-group where its data is.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// The regular accesses whose data a launch follows.
struct anchor {
  const buffer_state* buffer = nullptr;
  const access_set* elements = nullptr;
  /// If set, it is followed in place of the buffer's owners.
  const distribution* wanted = nullptr;
  /// If set, its elements do not count.
  const access_set* ignored = nullptr;
};

/// The worker that owns the middle of what these groups touch, or at whose home it lies.
std::optional<worker_id> keeper_of(const anchor& followed, const group_box& groups);

/// Slabs along a dimension, each on its keeper. There are none if a worker would get two.
std::optional<cut> cut_following(const anchor& followed, const geometry& sizes, int dimension,
                                 int workers);

/// The same for data that is dealt round the workers in blocks. The first round is searched, and is
/// taken to repeat. There is none if it does not end within half the launch.
std::optional<cut> cyclic_cut_following(const anchor& followed, const geometry& sizes,
                                        int dimension);

} // namespace dcl::planner
