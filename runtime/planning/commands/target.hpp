// What lowering needs to know of a job and of the machine that runs it.
#pragma once

#include <functional>

#include "core/ids.hpp"
#include "dcl/plan/types.hpp"

namespace dcl::commands {

constexpr int most_workers_in_rank = 128;
/// A message's channel names the two workers' local ids.
constexpr int channel_between(int from, int to) { return from * most_workers_in_rank + to; }

/// MPI counts in int, so a longer transfer goes as several messages, and may have no gaps.
constexpr std::size_t largest_message = std::size_t{1} << 30;

/// The way in which messages go between two workers, slowest first. Results that are merged always
/// go by the host.
enum class route : std::uint8_t {
  host,       ///< Through MPI, from host memory. A GPU stages them there.
  device_mpi, ///< Through a GPU-aware MPI, from device memory.
  peer        ///< From device to device.
};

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

  /// By local id: whether that worker's launches are better left unflushed, to gather in a graph.
  std::vector<bool> has_graphs{};

  // These are the same on every rank.

  /// From one of the rank's workers to any worker. The way back is the same.
  std::function<route(worker_id, worker_id)> route_between = [](worker_id, worker_id) {
    return route::host;
  };
  /// Whether every route is `peer`, so that only reductions are left to collective calls.
  bool all_are_peers = false;
  /// Whether no route is `host`, so that all-to-alls, which gain least, are not left to them.
  bool has_device_mpi = false;
  /// A longer message between devices goes in rounds, so that it needs little room on them.
  std::int64_t longest_device_message = std::int64_t{64} << 20;
  /// A longer message goes in pieces, so that copies and the network work at the same time.
  std::int64_t longest_whole_message = INT64_MAX;
  bool has_collectives = false;
};

} // namespace dcl::commands
