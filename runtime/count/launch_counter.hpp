// Counts some of each kernel's launches as a job comes to them.
#pragma once

#include "runtime/energy/kernel_counts.hpp"
#include "runtime/executor/launch_checker.hpp"

namespace dcl {

/// It takes a kernel's launches 1, 4, 16 and so on, since data changes as a job goes.
class launch_counter final : public launch_checker {
public:
  /// Once counting has taken about this long, only kernels that are new are counted.
  explicit launch_counter(double seconds) : most_seconds_(seconds) {}

  bool takes(worker& on, const command& current) override;

  /// By kernel: the launches that were counted, each with the work-items of all that it stands for.
  std::map<std::string, std::vector<std::pair<kernel_counts, double>>> counts;
  /// By kernel, why it could not be counted.
  std::map<std::string, std::string> uncounted;
  double seconds_counting = 0;

private:
  double most_seconds_;
  std::map<std::string, std::uint64_t> launches_;
};

} // namespace dcl
