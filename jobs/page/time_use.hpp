// The division of a rank's time among kernels, files and waiting, which the page charts.
#pragma once

#include "core/saved_report.hpp"

namespace dcl::page {

/// Seconds, which add up to the run's. Time in which a kernel ran counts as the kernel's, whatever
/// the rank's own thread did meanwhile.
struct time_use {
  /// On an average device of the rank.
  double kernels = 0;
  double files = 0;
  double checkpoints = 0;
  double waiting = 0;
  double rest = 0;

  [[nodiscard]] double work() const { return kernels + files; }
};

struct run_use {
  explicit run_use(const saved_report& report);

  /// 0 for a run that took no time.
  [[nodiscard]] double share(double of) const { return seconds > 0 ? of / seconds : 0; }

  double seconds = 0;
  std::vector<time_use> by_rank;
  time_use mean;
  /// The ranks with the most work and the least.
  std::size_t busiest = 0;
  std::size_t idlest = 0;
  /// The longest first.
  std::vector<saved_report::kernel> kernels;
  double kernel_seconds = 0;
};

} // namespace dcl::page
