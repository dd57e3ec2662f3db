#include "runtime/planning/planner/tiling.hpp"

#include <algorithm>
#include <bit>

#include "runtime/planning/planner/uses.hpp"

namespace dcl::planner {
namespace {

constexpr double least_tiles_in_part = 16;
constexpr double most_operations_for_byte = 8;
/// In grains. Steps that depend on anything further away would soon leave the tile.
constexpr int64_t most_lag = 8;

/// Tiles fall on multiples of this many groups. Rows stay long, for the sake of vectors and
/// prefetching.
int64_t grain_of_tiles(const geometry& sizes, int dimension, int64_t items) {
  return dimension == 0 ? std::max<int64_t>(items / sizes.local[0], 1) : 1;
}

bool covers(const group_box& outer, const group_box& inner) {
  return std::ranges::equal(outer.along, inner.along, [](span a, span b) { return a.covers(b); });
}

/// Halves the longest side, counted in grains, until the tile is small enough. With `fills`, the
/// side that was halved last then takes up the room that is left.
triple tile_for(const group_box& all, const triple& grain, double most_groups, bool fills) {
  triple tile{all.along[0].size(), all.along[1].size(), all.along[2].size()};
  while (static_cast<double>(tile[0] * tile[1] * tile[2]) > most_groups) {
    int longest = 0;
    int64_t most_grains = 1;
    for (int d = 2; d >= 0; --d) {
      const int64_t grains = grain[d] > 0 ? (tile[d] + grain[d] - 1) / grain[d] : 0;
      if (grains > most_grains) std::tie(longest, most_grains) = std::pair(d, grains);
    }
    if (most_grains == 1) break;
    const double others =
        static_cast<double>(tile[0] * tile[1] * tile[2]) / static_cast<double>(tile[longest]);
    const int64_t fitting = fills ? static_cast<int64_t>(most_groups / others) / grain[longest] : 0;
    tile[longest] = std::max((most_grains + 1) / 2, fitting) * grain[longest];
  }
  return tile;
}

} // namespace

bool is_worth_tiling(const job_state& job, const launch_request& request,
                     const std::vector<buffer_use>& uses) {
  if (job.halos.tile_bytes == 0 || !job[request.kernel].is_declared ||
      job[request.kernel].has_guards())
    return false;
  for (const buffer_use& use : uses) {
    if (!use.merges.empty() || (use.needs && !use.needs->is_regular()) ||
        (use.writes && !use.writes->is_regular()))
      return false;
  }
  const double bytes = bytes_touched(job, uses);
  const triple& items = request.sizes.global;
  const double operations = job[request.kernel].operations_estimate() *
                            static_cast<double>(items[0] * items[1] * items[2]);
  return bytes / job.workers->size() >=
             least_tiles_in_part * static_cast<double>(job.halos.tile_bytes) &&
         (job.halos.tiles_any_kernel || operations <= most_operations_for_byte * bytes);
}

bool can_share_tiles(const step& a, const step& b) {
  const geometry& first = a.launch.value().sizes;
  const geometry& second = b.launch.value().sizes;
  return first.global == second.global && first.local == second.local;
}

tiler::tiler(std::size_t local_id, int64_t usual_bytes, bool has_warps)
    : local_id_(local_id),
      grain_items_(static_cast<int64_t>(std::bit_floor(
          std::clamp<std::uint64_t>(usual_bytes / 128, 1, has_warps ? 1 << 16 : 1 << 12)))),
      has_warps_(has_warps) {}

/// The least lag such that, wherever a tile ends, the earlier groups after it and the later groups
/// before it share no element.
std::optional<int64_t> tiler::lag_between(const set& earlier, const set& later,
                                          const geometry& sizes, const group_box& all,
                                          int dimension) {
  if (!earlier || !later || !meet(earlier->whole(), later->whole())) return 0;
  const int64_t grain = grain_of_tiles(sizes, dimension, grain_items_);
  const span whole = all.along[dimension];
  for (const known_lag& known : known_) {
    const bool has_same_ends = (known.within.along[dimension].begin - whole.begin) % grain == 0;
    if (known.earlier == earlier && known.later == later && known.dimension == dimension &&
        has_same_ends && covers(known.within, all))
      return known.groups;
  }
  int64_t lag = 0;
  group_box after = all;
  group_box before = all;
  for (int64_t end = whole.begin + grain; end < whole.end && lag <= most_lag * grain;
       end += grain) {
    after.along[dimension].begin = end;
    const regions::region touched = earlier->of(after);
    for (; lag <= most_lag * grain; lag += grain) {
      before.along[dimension].end = end - lag;
      if (before.empty() || !meet(touched, later->of(before))) break;
    }
  }
  constexpr std::size_t most_known = 256;
  if (known_.size() == most_known) known_.clear();
  known_.push_back({earlier, later, dimension, all,
                    lag <= most_lag * grain ? std::optional(lag) : std::nullopt});
  return known_.back().groups;
}

std::optional<int64_t> tiler::lag_between(const step& earlier, const step& later,
                                          const group_box& all, int dimension) {
  int64_t most = 0;
  for (const buffer_use& first : earlier.uses) {
    const auto second = std::ranges::find(later.uses, first.buffer, &buffer_use::buffer);
    if (second == later.uses.end()) continue;
    for (const auto& [a, b] :
         {std::tie(first.writes, second->needs), std::tie(first.writes, second->writes),
          std::tie(first.needs, second->writes)}) {
      const auto lag = lag_between(a, b, later.launch.value().sizes, all, dimension);
      if (!lag) return std::nullopt;
      most = std::max(most, *lag);
    }
  }
  return most;
}

std::vector<int64_t> tiler::lags_along(std::span<const step* const> steps, const group_box& all,
                                       int dimension) {
  if (all.along[dimension].size() > steps.front()->launch.value().sizes.groups(dimension))
    return {};
  std::vector<int64_t> lags(steps.size());
  for (std::size_t later = 1; later < steps.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const std::optional<int64_t> lag =
          lag_between(*steps[earlier], *steps[later], all, dimension);
      if (!lag) return {};
      lags[later] = std::max(lags[later], lags[earlier] + *lag);
    }
  }
  return lags;
}

void tiler::order(std::span<const step* const> steps, int64_t tile_bytes,
                  const std::function<void(std::size_t, const group_box&)>& run) {
  const auto part_of = [&](std::size_t index) { return steps[index]->tasks[local_id_].part; };
  const geometry& sizes = steps.front()->launch.value().sizes;
  group_box all;
  double bytes_of_group = 1;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (part_of(i).empty()) continue;
    for (int d = 0; d < 3; ++d) all.along[d] = hull(all.along[d], part_of(i).along[d]);
    bytes_of_group = std::max(bytes_of_group, steps[i]->tiled_bytes_of_group);
  }
  if (all.empty()) return;
  // Boxes that wrap round differently may name one group twice, and then nothing is known.
  bool is_tiled = steps.size() > 1 && tile_bytes > 0;
  for (int d = 0; d < 3; ++d) is_tiled = is_tiled && all.along[d].size() <= sizes.groups(d);

  triple grain{};
  for (int d = 0; d < 3 && is_tiled; ++d) grain[d] = grain_of_tiles(sizes, d, grain_items_);
  triple tile{};
  std::array<std::vector<int64_t>, 3> lags;
  for (bool is_settled = false; !is_settled;) {
    tile = tile_for(all, grain, static_cast<double>(tile_bytes) / bytes_of_group, has_warps_);
    is_settled = true;
    for (int d = 0; d < 3 && is_settled; ++d) {
      lags[d] = tile[d] < all.along[d].size() ? lags_along(steps, all, d)
                                              : std::vector<int64_t>(steps.size());
      is_settled = !lags[d].empty();
      if (!is_settled) grain[d] = 0;
    }
  }

  const auto end_of = [&](int d) { return all.along[d].end + std::ranges::max(lags[d]); };
  const auto run_tile = [&](const triple& corner) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      group_box box = part_of(i);
      for (int d = 0; d < 3; ++d) {
        const int64_t begin = corner[d] - lags[d][i];
        box.along[d] = {std::max(box.along[d].begin, begin),
                        std::min(box.along[d].end, begin + tile[d])};
      }
      if (!box.empty()) run(i, box);
    }
  };
  for (int64_t z = all.along[2].begin; z < end_of(2); z += tile[2]) {
    for (int64_t y = all.along[1].begin; y < end_of(1); y += tile[1]) {
      for (int64_t x = all.along[0].begin; x < end_of(0); x += tile[0]) run_tile({x, y, z});
    }
  }
}

} // namespace dcl::planner
