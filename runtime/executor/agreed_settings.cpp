#include "runtime/executor/agreed_settings.hpp"

#include <algorithm>
#include <array>

namespace dcl {

memory_limits limits_of(const device_info& on, const executor_settings& settings) {
  memory_limits limits{on.largest_allocation, on.memory_bytes / on.sharers, compaction::none,
                       settings.storage};
  // Translated addresses would keep a CPU's compiler from using vectors.
  if (on.is_gpu || settings.always_copies) {
    limits.compacts = compaction::folds;
  } else if (on.works_in_host_memory) {
    limits.compacts = compaction::pages;
  }
  return limits;
}

agreed_settings agree_on(network& ranks, const roster& workers, const executor_settings& own) {
  const auto all_devices = [&](auto holds) -> int64_t {
    return std::ranges::all_of(workers.devices, holds) ? 1 : 0;
  };
  // Threads do not keep to their rows, and are slow to wake, so they get a larger tile, which lies
  // in the cache that they share.
  const int64_t cached = workers.cache_bytes * (workers.devices.front().compute_units > 1 ? 2 : 1);
  const int64_t own_tile = own.tile_bytes.value_or(cached) *
                           all_devices([](const device_info& on) { return !on.is_gpu; });
  constexpr int64_t tuned = deepest_apron + 1;
  std::array<int64_t, 9> least{own_tile,
                               own.tile_bytes ? 1 : 0,
                               own.apron_depth.value_or(tuned),
                               own.uses_collectives && workers.local.size() == 1 ? 1 : 0,
                               all_devices([&](const device_info& on) {
                                 return own.always_copies || !on.works_in_host_memory;
                               }),
                               INT64_MAX,
                               INT64_MAX,
                               INT64_MAX,
                               static_cast<int64_t>(own.storage)};
  auto& [tile_bytes, is_tile_given, depth, has_collectives, all_copy, one_buffer, all_buffers,
         compacts, storage] = least;
  for (const device_info& on : workers.devices) {
    const memory_limits limits = limits_of(on, own);
    one_buffer = std::min(one_buffer, limits.one_buffer);
    all_buffers = std::min(all_buffers, limits.all_buffers);
    compacts = std::min(compacts, static_cast<int64_t>(limits.compacts));
  }
  ranks.least(least);

  // Unlike devices may round differently, and an apron must have its owner's bits.
  const bool may_recompute = workers.entries.size() > 1 &&
                             std::ranges::all_of(workers.entries, [&](const roster::entry& e) {
                               return e.model == workers.entries.front().model;
                             });
  return {{.depth = may_recompute && depth != tuned ? depth : 0,
           .tile_bytes = tile_bytes,
           .widens_for_tiles = may_recompute && depth == tuned,
           .tiles_any_kernel = is_tile_given != 0,
           .is_depth_given = depth != tuned,
           .limits = {one_buffer, all_buffers, static_cast<compaction>(compacts),
                      static_cast<storage_choice>(storage)}},
          may_recompute && depth == tuned,
          {all_copy != 0, has_collectives != 0}};
}

} // namespace dcl
