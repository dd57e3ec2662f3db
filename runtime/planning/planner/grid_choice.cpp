#include "runtime/planning/planner/grid_choice.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/planning/planner/compact_parts.hpp"
#include "runtime/planning/planner/prices.hpp"
#include "runtime/planning/planner/uses.hpp"
#include "runtime/planning/regions/blocks.hpp"

namespace dcl::planner {
namespace {

/// A short run costs as much to pack as a whole cache line.
constexpr double least_bytes_of_run = 64;

class grid_pricer {
public:
  grid_pricer(const job_state& job, const launch_request& request,
              const std::vector<buffer_use>& uses, const std::vector<int>& dimensions)
      : job_(job),
        team_(job.team_for(request)),
        sizes_(request.sizes),
        uses_(uses),
        prices_(prices_for(*job.workers)),
        work_(job[request.kernel].operations_estimate() * static_cast<double>(sizes_.items())) {
    for (const int d : dimensions) faces_[d] = face_along(d);
  }

  /// Of the largest part. Infinite along a dimension that has no face.
  [[nodiscard]] double cost_of(const triple& ways) const {
    double share = 1;
    triple parts{};
    for (int d = 0; d < 3; ++d) {
      if (ways[d] > 1 && !faces_[d]) return HUGE_VAL;
      const int64_t groups = sizes_.groups(d);
      const int64_t longest = (groups + ways[d] - 1) / ways[d];
      share *= static_cast<double>(longest) / static_cast<double>(groups);
      parts[d] = std::min(ways[d], groups);
    }
    double cost = work_ * share;
    for (int d = 0; d < 3; ++d) {
      const double face = faces_[d].value_or(0);
      if (parts[d] == 1 || face == 0) continue;
      const auto across = static_cast<double>(parts[(d + 1) % 3] * parts[(d + 2) % 3]);
      cost += (parts[d] == 2 ? 1 : 2) * (prices_.message + prices_.byte * face / 2 / across);
    }
    return cost;
  }

  [[nodiscard]] bool can_hold(const triple& ways) const {
    const cut parts(team_, sizes_, ways);
    bool fits = true;
    for (const buffer_use& use : uses_) {
      for_each_set(use, [&](const access_set& set) {
        const regions::region touched = set.of(parts.cover(0, 1));
        const auto held = static_cast<double>(touched.bounds().size()) *
                          static_cast<double>(job_[use.buffer].element_bytes);
        fits = fits && (touched.is_solid() || held <= bytes_free_to_hold(job_));
      });
    }
    return fits;
  }

private:
  /// The bytes that cross, both ways, if the launch is halved along a dimension. Empty if the
  /// halves share more than a halo, or cannot be told apart.
  [[nodiscard]] std::optional<double> face_along(int d) const {
    group_box lower = group_box::whole(sizes_);
    group_box upper = lower;
    // The middle half, so that a periodic stencil's second face is not counted.
    const int64_t groups = sizes_.groups(d);
    lower.along[d] = {groups / 4, groups / 2};
    upper.along[d] = {groups / 2, groups - groups / 4};
    double bytes = 0;
    for (const buffer_use& use : uses_) {
      if (use.writes && !use.writes->separates(1U << d)) return std::nullopt;
      if (!use.needs) continue;
      const regions::region needed = use.needs->of(lower);
      const regions::region shared = needed & use.needs->of(upper);
      // What every group reads is not a halo, and no cut changes it.
      if (shared.count() == use.needs->whole().count() || shared.empty()) continue;
      if (shared.count() == needed.count()) return std::nullopt;
      const auto element = static_cast<double>(job_[use.buffer].element_bytes);
      for (const regions::block& runs : blocks_of(shared)) {
        bytes += static_cast<double>(runs.runs) *
                 std::max(static_cast<double>(runs.length) * element, 2 * least_bytes_of_run);
      }
    }
    return bytes;
  }

  const job_state& job_;
  const std::shared_ptr<const team>& team_;
  const geometry& sizes_;
  const std::vector<buffer_use>& uses_;
  transfer_prices prices_;
  double work_;
  std::array<std::optional<double>, 3> faces_{};
};

} // namespace

std::optional<triple> better_grid(const job_state& job, const launch_request& request,
                                  const std::vector<buffer_use>& uses,
                                  const std::vector<int>& dimensions) {
  const int workers = job.workers->size();
  if (uses.empty() || dimensions.size() < 2 || workers < 4) return std::nullopt;
  for (const buffer_use& use : uses) {
    if (!use.merges.empty() || (use.needs && !use.needs->is_regular())) return std::nullopt;
  }
  const grid_pricer priced(job, request, uses, dimensions);
  std::pair<double, triple> slabs{HUGE_VAL, {workers, 1, 1}};
  std::vector<std::pair<double, triple>> grids;
  for (const triple& ways : grids_of(workers)) {
    const double cost = priced.cost_of(ways);
    if (std::ranges::count(ways, 1) == 2) {
      slabs = std::min(slabs, {cost, ways});
    } else {
      grids.emplace_back(cost, ways);
    }
  }
  // Slabs hold less, and their halos need no packing.
  std::erase_if(grids, [&](const auto& grid) { return grid.first >= 0.95 * slabs.first; });
  // A grid's parts are held as spans, which may be many times what these slabs take.
  if (!grids.empty() && std::isfinite(slabs.first) &&
      stores_compactly(job, request, uses, cut(job.team_for(request), request.sizes, slabs.second)))
    std::erase_if(grids, [&](const auto& grid) { return grid.first >= 0.75 * slabs.first; });
  std::ranges::stable_sort(grids, {}, &std::pair<double, triple>::first);
  for (const auto& [cost, ways] : grids) {
    if (priced.can_hold(ways)) return ways;
  }
  return std::nullopt;
}

double bytes_free_to_hold(const job_state& job) {
  const int64_t most = job.workers->layout().has_gpus ? 1 << 30 : 1 << 28;
  const memory_limits& limits = job.halos.limits;
  return static_cast<double>(
      std::min({most, limits.one_buffer / 2, limits.all_buffers / 2 / std::ssize(job.buffers)}));
}

} // namespace dcl::planner
