// A model of what deep halos cost and save, from which their depth is chosen.
#pragma once

#include <cmath>

#include "runtime/planning/planner/memory_limits.hpp"

namespace dcl::planner {

/// The same on every rank.
struct halo_settings {
  /// The deepest ghost zone, in layers of groups. A stencil that reaches one layer then needs one
  /// exchange for every `depth + 1` steps.
  int64_t depth = 0;
  /// What a device's cache holds of a launch. 0 where steps are not tiled.
  int64_t tile_bytes = 0;
  /// Whether large parts get ghost zones just so that their steps can be tiled.
  bool widens_for_tiles = false;
  /// Whether even kernels that are bound by arithmetic are tiled.
  bool tiles_any_kernel = false;
  /// Whether the user chose the depth, whatever memory it takes.
  bool is_depth_given = false;
  /// Not in the background, which runs each part a slice at a time.
  bool allows_cyclic_cuts = true;
  /// Of the smallest device.
  memory_limits limits{INT64_MAX, INT64_MAX};
};

/// Each layer is a transition to plan and to remember.
constexpr int64_t deepest_ghost_zone = 63;

/// Of a loop, for each exchange that it has with no ghost zone.
struct halo_costs {
  double kernel_seconds = 0;
  /// What the exchange adds to that.
  double exchange_seconds = 0;
  /// The share of a part that one layer of ghost zone adds to it.
  double growth = 0;

  /// The ghost zone shrinks by a layer in each step, and so is half as deep on average.
  [[nodiscard]] double seconds_at(int64_t depth) const {
    const auto layers = static_cast<double>(depth);
    return kernel_seconds * (1 + growth * layers / 2) + exchange_seconds / (layers + 1);
  }

  /// 0 unless a ghost zone saves a twentieth of the time.
  [[nodiscard]] int64_t best_depth() const {
    int64_t best = 0;
    for (int64_t depth = 1; depth <= deepest_ghost_zone; depth += depth + 1) {
      // Twice the depth takes twice the planning, so it must be worth something.
      if (seconds_at(depth) < 0.97 * seconds_at(best)) best = depth;
    }
    return growth > 0 && seconds_at(best) < 0.95 * seconds_at(0) ? best : 0;
  }
};

} // namespace dcl::planner
