#include "runtime/execution/executor/agreed_settings.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace dcl::executor {
namespace {

/// Of each, the job takes the least that any rank has.
struct settings_as_numbers {
  int64_t tile_bytes = 0;
  int64_t is_tile_given = 0;
  int64_t depth = 0;
  int64_t has_collectives = 0;
  int64_t all_copy = 0;
  int64_t one_buffer = INT64_MAX;
  int64_t all_buffers = INT64_MAX;
  int64_t compacts = INT64_MAX;
  int64_t storage = 0;
  int64_t route = 0;
};

settings_as_numbers least_over(comm::transport& ranks, const settings_as_numbers& own) {
  auto words = std::bit_cast<std::array<int64_t, sizeof own / sizeof(int64_t)>>(own);
  ranks.least(words);
  return std::bit_cast<settings_as_numbers>(words);
}

} // namespace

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
  settings_as_numbers least{
      .tile_bytes = own_tile,
      .is_tile_given = own.tile_bytes ? 1 : 0,
      .depth = own.ghost_depth.value_or(tuned),
      .has_collectives = own.uses_collectives && workers.local.size() == 1 ? 1 : 0,
      .all_copy =
          all_devices([](const backend::device_info& on) { return !on.can.host_addressable; }),
      .storage = static_cast<int64_t>(own.storage),
      .route = own.route ? static_cast<int64_t>(*own.route) : INT64_MAX};
  for (const backend::device_info& on : workers.devices) {
    const planner::memory_limits limits = limits_of(on, own.storage);
    least.one_buffer = std::min(least.one_buffer, limits.one_buffer);
    least.all_buffers = std::min(least.all_buffers, limits.all_buffers);
    least.compacts = std::min(least.compacts, static_cast<int64_t>(limits.compacts));
  }
  least = least_over(ranks, least);

  // Unlike devices may round differently, and a ghost zone must have its owner's bits.
  const bool may_recompute =
      workers.entries.size() > 1 &&
      std::ranges::all_of(workers.entries, [&](const device_table::entry& e) {
        return e.model == workers.entries.front().model;
      });
  return {{.depth = may_recompute && least.depth != tuned ? least.depth : 0,
           .tile_bytes = least.tile_bytes,
           .widens_for_tiles = may_recompute && least.depth == tuned,
           .tiles_any_kernel = least.is_tile_given != 0,
           .is_depth_given = least.depth != tuned,
           .limits = {least.one_buffer, least.all_buffers,
                      static_cast<planner::compaction>(least.compacts),
                      static_cast<planner::storage_choice>(least.storage)}},
          may_recompute && least.depth == tuned,
          all_use_cores == 0 && !own.tile_bytes,
          least.all_copy != 0,
          least.has_collectives != 0,
          least.route == INT64_MAX ? std::nullopt
                                   : std::optional(static_cast<commands::route>(least.route))};
}

} // namespace dcl::executor
