// The tuner that picks the depth of ghost zones from what a job's exchanges and kernels have been
// costing.
#pragma once

#include "runtime/planning/planner/halo_depth.hpp"

namespace dcl::planner {

/// The launches between two reviews. Each figure is the greatest of any rank.
struct halo_window {
  double seconds = 0;
  double busy_seconds = 0;
  int64_t launches = 0;
  /// The others were replayed.
  int64_t launches_planned = 0;
  /// Of the kind that a ghost zone could save.
  int64_t exchanges = 0;
  /// As in `halo_costs`.
  double growth = 0;
};

/// It times a window with no ghost zones, and works out the best depth. That takes all idle time
/// for the exchange's, and so errs on the deep side. It then times that depth and its halves, keeps
/// the fastest, and rests until the job is many times as old. It sees only figures that the ranks
/// have agreed on, so they all change depth at the same launch.
class halo_tuner {
public:
  [[nodiscard]] int64_t depth() const { return depth_; }
  /// Until the next review.
  [[nodiscard]] int64_t launches_in_window() const { return window_; }
  void review(const halo_window& ended);

private:
  enum class phase : std::uint8_t { resting, settling, plain, deepening, deep };

  void enter(phase next, int64_t launches);
  void propose(const halo_window& plain);
  void try_depth(int64_t depth);
  void judge(const halo_window& deep);
  void rest();

  phase phase_ = phase::settling;
  /// The first is longer than the planner looks ahead, so that memory is sized undisturbed.
  int64_t window_ = 64;
  int64_t depth_ = 0;
  int64_t launches_ = 0;
  int64_t launches_for_exchange_ = 1;
  int64_t plain_launches_ = 0;
  int64_t best_depth_ = 0;
  /// For a launch. Another depth must beat it.
  double best_seconds_ = 0;
};

} // namespace dcl::planner
