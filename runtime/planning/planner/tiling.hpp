// A schedule for temporal blocking, which runs several steps on one cache-sized tile before going
// on to the next. Each step's tiles lag behind those of the steps that it depends on, so nothing is
// computed twice.
#pragma once

#include <functional>
#include <span>

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

constexpr int64_t most_tiled_steps = 32;

/// Whether a part is far larger than a tile, and its kernel too light to hide the memory's speed.
bool is_worth_tiling(const job_state& job, const launch_request& request,
                     const std::vector<buffer_use>& uses);

/// Whether two steps that are each worth tiling have the same groups, as those of one run must.
bool can_share_tiles(const step& a, const step& b);

/// For one worker. It remembers how accesses depend on one another.
class tiler {
public:
  /// `local_id` is the worker's among the rank's. Tiles will have about `usual_bytes`.
  tiler(std::size_t local_id, int64_t usual_bytes, bool has_warps);

  /// Calls `run(index of the step, groups)` in an order that gives the same result as running each
  /// step's part in turn. Nothing is exchanged between the steps.
  void order(std::span<const step* const> steps, int64_t tile_bytes,
             const std::function<void(std::size_t, const group_box&)>& run);

private:
  using set = std::shared_ptr<const access_set>;
  struct known_lag {
    set earlier;
    set later;
    int dimension = 0;
    group_box within;
    std::optional<int64_t> groups;
  };

  /// For each step, how many groups its tiles lag behind the first step's. Empty if the steps
  /// cannot be tiled along this dimension.
  std::vector<int64_t> lags_along(std::span<const step* const> steps, const group_box& all,
                                  int dimension);
  std::optional<int64_t> lag_between(const step& earlier, const step& later, const group_box& all,
                                     int dimension);
  std::optional<int64_t> lag_between(const set& earlier, const set& later, const geometry& sizes,
                                     const group_box& all, int dimension);

  std::size_t local_id_;
  /// Rows are cut only at multiples of this.
  int64_t grain_items_;
  bool has_warps_;
  std::vector<known_lag> known_;
};

} // namespace dcl::planner
