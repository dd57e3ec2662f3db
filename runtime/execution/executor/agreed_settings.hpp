// How steps are to be carried out: what the user asked for, and what all ranks' devices allow.
#pragma once

#include "runtime/execution/executor/device_table.hpp"
#include "runtime/execution/kernels/form_rules.hpp"
#include "runtime/planning/planner/halo_depth.hpp"
#include "runtime/planning/planner/patterns.hpp"
#include "runtime/platform/comm/transport.hpp"

namespace dcl::executor {

struct executor_settings {
  /// A part with fewer operations is not worth the extra launches that overlap takes.
  double least_work_to_overlap = 1 << 22;
  /// Where every rank stages its messages, a longer one goes in pieces.
  int64_t longest_staged_message = planner::piece_bytes;
  /// The same, for a message between devices.
  int64_t longest_device_message = commands::target().longest_device_message;
  bool uses_collectives = true;
  bool uses_graphs = true;
  /// If it is empty, each pair of workers takes the fastest that works.
  std::optional<commands::route> route;
  planner::storage_choice storage = planner::storage_choice::automatic;
  /// As in `halo_settings`. If they are empty, the runtime chooses.
  std::optional<int64_t> ghost_depth;
  std::optional<int64_t> tile_bytes;
  kernels::form_rules forms;
  /// Whether some launches are timed cell by cell, and unit by unit.
  bool counts_throughput = false;
};

/// The same on every rank.
struct agreed_settings {
  planner::halo_settings halos;
  /// Whether the depth is to follow measured times.
  bool tunes_halos = false;
  /// Whether the size of tiles is only a guess, which each rank improves on by measuring.
  bool tunes_tiles = false;
  bool all_stage_messages = false;
  bool has_collectives = false;
  /// The slowest that any rank asks for.
  std::optional<commands::route> route;
};

planner::memory_limits limits_of(const backend::device_info& on, planner::storage_choice storage);

/// Every rank calls this.
agreed_settings agree_on(comm::transport& ranks, const device_table& workers,
                         const executor_settings& own);

} // namespace dcl::executor
