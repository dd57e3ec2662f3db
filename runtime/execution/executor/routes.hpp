// The routes between a job's workers. Each route between devices must first carry a known pattern,
// since drivers, MPI libraries and containers all promise more than they do.
#pragma once

#include <deque>
#include <set>

#include "runtime/execution/executor/device_table.hpp"
#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/execution/executor/peer_link.hpp"

namespace dcl::executor {

struct agreed_routes {
  /// Each of this rank's workers, with one that it reaches by the peer route.
  std::set<std::pair<worker_id, worker_id>> peers;
  /// These three are the same on every rank.
  bool has_device_mpi = false;
  bool all_are_peers = false;
  /// Those in use, as the report names them.
  std::vector<std::string> names;
  /// Why some of this rank's messages take a slower route than they might, or "".
  std::string note;

  [[nodiscard]] commands::route between(worker_id own, worker_id other) const {
    return peers.contains({own, other}) ? commands::route::peer
           : has_device_mpi             ? commands::route::device_mpi
                                        : commands::route::host;
  }
};

/// Every rank calls this. `links` are by local id. If a route is `wanted`, no faster one is tried.
agreed_routes agree_on_routes(comm::transport& ranks, const device_table& table,
                              const worker_list& workers, std::deque<peer_link>& links,
                              std::optional<commands::route> wanted);

} // namespace dcl::executor
