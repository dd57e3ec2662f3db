// How steps are to be carried out: what the user asked for, and what all ranks' devices allow.
#pragma once

#include "runtime/devices/form_rules.hpp"
#include "runtime/executor/roster.hpp"
#include "runtime/planner/halo_depth.hpp"

namespace dcl {

struct executor_settings {
  /// A part with fewer operations is not worth the extra launches that overlap takes.
  double least_work_to_overlap = 1 << 22;
  /// Treats a CPU device as a GPU: its memory is reached only through copies.
  bool always_copies = false;
  bool uses_collectives = true;
  storage_choice storage = storage_choice::automatic;
  /// As in `halo_settings`. If they are empty, the runtime chooses.
  std::optional<int64_t> apron_depth;
  std::optional<int64_t> tile_bytes;
  form_rules forms;
  /// Whether some launches are timed cell by cell, and unit by unit.
  bool counts_throughput = false;
};

struct transfer_rules {
  /// Whether large messages go in pieces, so that copies and the network work at the same time.
  bool has_pieces = false;
  bool has_collectives = false;
};

/// The same on every rank.
struct agreed_settings {
  halo_settings halos;
  /// Whether the depth is to follow measured times.
  bool tunes_halos = false;
  transfer_rules transfers;
};

memory_limits limits_of(const device_info& on, const executor_settings& settings);

/// Every rank calls this.
agreed_settings agree_on(network& ranks, const roster& workers, const executor_settings& own);

} // namespace dcl
