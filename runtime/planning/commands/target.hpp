// What lowering needs to know of a job and of the machine that runs it.
#pragma once

#include "core/ids.hpp"
#include "dcl/plan/types.hpp"

namespace dcl::commands {

/// A message's channel names the two workers' local ids.
constexpr int most_workers_in_rank = 128;

/// MPI counts in int, so a longer transfer goes as several messages, and may have no gaps.
constexpr std::size_t largest_message = std::size_t{1} << 30;

struct target {
  struct worker {
    int rank = 0;
    /// Among its rank's workers.
    int local_id = 0;
  };

  /// By worker, for the whole job.
  std::vector<worker> workers;
  /// By local id: whether the host and MPI reach that worker's buffers where they lie.
  std::vector<bool> is_host_addressable;
  /// By buffer, the type of its elements.
  std::vector<type> elements{};
  /// By kernel, the operations of one work-item.
  std::vector<double> operations{};
  /// A part with fewer operations is not worth the extra launches that overlap takes.
  double least_work_to_overlap = 0;

  // These two are the same on every rank.
  /// A longer message goes in pieces, so that copies and the network work at the same time.
  std::int64_t longest_whole_message = INT64_MAX;
  bool has_collectives = false;
};

} // namespace dcl::commands
