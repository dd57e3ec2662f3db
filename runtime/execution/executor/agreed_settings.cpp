#include "runtime/execution/executor/agreed_settings.hpp"

#include <algorithm>
#include <array>

namespace dcl::executor {

planner::memory_limits limits_of(const backend::device_info& on, planner::storage_choice storage) {
  const planner::compaction compacts = on.can.host_addressable    ? planner::compaction::pages
                                       : on.can.cheap_translation ? planner::compaction::folds
                                                                  : planner::compaction::none;
  return {on.largest_allocation, on.memory_bytes / on.sharers, compacts, storage, on.page_bytes};
}

agreed_settings agree_on(comm::transport& ranks, const device_table& workers,
                         const executor_settings& own) {
  const auto all_devices = [&](auto holds) -> int64_t {
    return std::ranges::all_of(workers.devices, holds) ? 1 : 0;
  };
  // Threads do not keep to their rows, and are slow to wake, so they get a larger tile, which lies
  // in the cache that they share.
  const int64_t cached = workers.cache_bytes * (workers.devices.front().compute_units > 1 ? 2 : 1);
  const int64_t all_use_cores =
      all_devices([](const backend::device_info& on) { return on.can.uses_host_cores; });
  const int64_t all_have_caches = all_devices(
      [&](const backend::device_info& on) { return on.shared_cache_bytes > 0 && own.uses_graphs; });
  // A GPU's cache is in two halves, and each keeps its own copy of what its compute units read.
  const int64_t in_gpu = workers.devices.front().shared_cache_bytes * 48 / 100;
  const int64_t own_tile = all_use_cores != 0     ? own.tile_bytes.value_or(cached)
                           : all_have_caches != 0 ? own.tile_bytes.value_or(in_gpu)
                                                  : 0;
  constexpr int64_t tuned = planner::deepest_ghost_zone + 1;
  std::array<int64_t, 10> least{
      own_tile,
      own.tile_bytes ? 1 : 0,
      own.ghost_depth.value_or(tuned),
      own.uses_collectives && workers.local.size() == 1 ? 1 : 0,
      all_devices([](const backend::device_info& on) { return !on.can.host_addressable; }),
      INT64_MAX,
      INT64_MAX,
      INT64_MAX,
      static_cast<int64_t>(own.storage),
      own.route ? static_cast<int64_t>(*own.route) : INT64_MAX};
  auto& [tile_bytes, is_tile_given, depth, has_collectives, all_copy, one_buffer, all_buffers,
         compacts, storage, route] = least;
  for (const backend::device_info& on : workers.devices) {
    const planner::memory_limits limits = limits_of(on, own.storage);
    one_buffer = std::min(one_buffer, limits.one_buffer);
    all_buffers = std::min(all_buffers, limits.all_buffers);
    compacts = std::min(compacts, static_cast<int64_t>(limits.compacts));
  }
  ranks.least(least);

  // Unlike devices may round differently, and a ghost zone must have its owner's bits.
  const bool may_recompute =
      workers.entries.size() > 1 &&
      std::ranges::all_of(workers.entries, [&](const device_table::entry& e) {
        return e.model == workers.entries.front().model;
      });
  return {{.depth = may_recompute && depth != tuned ? depth : 0,
           .tile_bytes = tile_bytes,
           .widens_for_tiles = may_recompute && depth == tuned,
           .tiles_any_kernel = is_tile_given != 0,
           .is_depth_given = depth != tuned,
           .limits = {one_buffer, all_buffers, static_cast<planner::compaction>(compacts),
                      static_cast<planner::storage_choice>(storage)}},
          may_recompute && depth == tuned,
          all_use_cores == 0 && !own.tile_bytes,
          all_copy != 0,
          has_collectives != 0,
          route == INT64_MAX ? std::nullopt : std::optional(static_cast<commands::route>(route))};
}

} // namespace dcl::executor
