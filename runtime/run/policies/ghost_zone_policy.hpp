// The policy that sets the depth of ghost zones, which trade redundant computation for fewer
// exchanges.
#pragma once

#include "runtime/planning/planner/halo_tuner.hpp"
#include "runtime/run/policies/review.hpp"

namespace dcl::policies {

/// It counts the exchanges that a ghost zone could save, and leaves the choice to the halo tuner.
class ghost_zone_policy final : public adaptive_policy {
public:
  /// The pipeline outlives it. Unless it `tunes`, the depth stays as it is.
  ghost_zone_policy(pipeline::pipeline& steps, bool tunes) : steps_(steps), tunes_(tunes) {}

  executor::launch_runner* runner_for(const planner::step& planned, bool is_taken) override;
  [[nodiscard]] bool is_review_due() const override {
    return tunes_ && launches_ >= tuner_.launches_in_window();
  }
  std::string own_figures() override;
  void review(const review_window& ended) override;

  /// Of the launches since the depth last changed.
  [[nodiscard]] int64_t deepest() const { return deepest_; }

private:
  struct exchanges {
    int64_t count = 0;
    /// What a layer would add to the largest part that they feed.
    double growth = 0;
  };

  pipeline::pipeline& steps_;
  bool tunes_;
  planner::halo_tuner tuner_;
  int64_t deepest_ = 0;

  // Of the window under way.
  int64_t launches_ = 0;
  exchanges exchanges_;
  int64_t largest_part_ = 0;
  int64_t planned_before_ = 0;
};

} // namespace dcl::policies
