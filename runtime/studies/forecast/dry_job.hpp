// What a forecast is asked, and the job of one size that a dry run plays.
#pragma once

#include "runtime/planning/commands/target.hpp"
#include "runtime/studies/forecast/prices.hpp"

namespace dcl::forecast {

struct forecast_basis {
  std::optional<machine> on;
  std::optional<kernel_costs> costs;
  /// The passes of a loop whose length depends on data.
  std::optional<int64_t> passes;
  /// Whether guessed integers count a loop's passes, as the depth of a search would.
  bool guesses_count_up = false;
};

struct dry_job {
  /// `basis` outlives this.
  dry_job(const forecast_basis& basis, const placement& placed, bool plans_all_ranks)
      : basis(basis), placed(placed), sample(placed, plans_all_ranks) {}
  dry_job(const dry_job&) = delete;
  dry_job& operator=(const dry_job&) = delete;

  const forecast_basis& basis;
  const placement placed;
  const rank_sample sample;
  const prices priced{basis.on, basis.costs, placed};

  /// Whether to find the clauses, the flow of data and each rank's peers.
  bool wants_detail = false;
  /// After this many seconds of planning, a new launch is taken to be like the last at its place.
  double patience = 0;
  /// For deep halos, once the job has run as long as a real one does before it tries them.
  int64_t ghost_depth = 0;
  /// These three are as in `executor_settings`.
  double least_work_to_overlap = 0;
  planner::storage_choice storage = planner::storage_choice::automatic;
  std::optional<commands::route> route;

  [[nodiscard]] planner::memory_limits limits_of(int rank) const {
    planner::memory_limits limits = placed.limits_of(rank);
    limits.compacts = basis.on && basis.on->device.is_gpu ? planner::compaction::folds
                                                          : planner::compaction::pages;
    limits.storage = storage;
    limits.page_bytes = basis.on ? basis.on->device.page_bytes.value_or(0) : 0;
    return limits;
  }

  /// The route that two ranks would agree on.
  [[nodiscard]] commands::route route_between(int a, int b) const {
    if (!basis.on || !basis.on->device.is_gpu || route == commands::route::host)
      return commands::route::host;
    if (basis.on->between_gpus && route != commands::route::device_mpi &&
        placed.node_of(a) == placed.node_of(b))
      return commands::route::peer;
    return basis.on->is_gpu_aware ? commands::route::device_mpi : commands::route::host;
  }
};

} // namespace dcl::forecast
