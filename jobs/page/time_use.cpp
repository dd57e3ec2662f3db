#include "jobs/page/time_use.hpp"

#include <algorithm>

namespace dcl::page {

run_use::run_use(const saved_report& report) : seconds(report.seconds), kernels(report.kernels) {
  double paused = 0;
  for (const saved_report::checkpoint& saved : report.checkpoints) paused += saved.pause_seconds;
  const auto ranks = static_cast<double>(report.per_rank.size());
  for (const saved_report::rank& rank : report.per_rank) {
    double left = seconds;
    const auto take = [&](double wanted) {
      const double taken = std::min(wanted, left);
      left -= taken;
      return taken;
    };
    const time_use own{take(rank.busy_seconds / static_cast<double>(rank.devices.size())),
                       take(rank.io_seconds), take(paused), take(rank.wait_seconds), left};
    for (const auto part : {&time_use::kernels, &time_use::files, &time_use::checkpoints,
                            &time_use::waiting, &time_use::rest})
      mean.*part += own.*part / ranks;
    by_rank.push_back(own);
    if (own.work() > by_rank[busiest].work()) busiest = by_rank.size() - 1;
    if (own.work() < by_rank[idlest].work()) idlest = by_rank.size() - 1;
  }
  std::ranges::stable_sort(kernels, std::greater(), &saved_report::kernel::seconds);
  for (const saved_report::kernel& kernel : kernels) kernel_seconds += kernel.seconds;
}

} // namespace dcl::page
