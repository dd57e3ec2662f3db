// Measures the windows that the halo tuner judges, and agrees on them with the other ranks.
#pragma once

#include "runtime/network/network.hpp"
#include "runtime/planner/halo_tuner.hpp"
#include "runtime/planner/step.hpp"

namespace dcl {

class halo_meter {
public:
  /// What an apron would add to the rank's first part. 0 unless one could save the step's exchange.
  static double growth_at(const step& planned);

  /// Counts a step as it is planned.
  void count(const step& planned, double growth);
  [[nodiscard]] bool is_due() const { return window_.launches >= tuner_.launches_in_window(); }
  /// Every rank calls it, with its devices idle. Both figures count from the job's start. Returns
  /// the depth from now on.
  int64_t review(network& ranks, double busy_seconds, int64_t launches_planned);

private:
  halo_tuner tuner_;
  halo_window window_;
  int64_t largest_part_ = 0;
  instant began_ = clock_now();
  double busy_before_ = 0;
  int64_t planned_before_ = 0;
};

} // namespace dcl
