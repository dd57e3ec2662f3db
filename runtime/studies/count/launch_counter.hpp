// The counter, which counts some of each kernel's launches as a job comes to them.
#pragma once

#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/models/energy/kernel_counts.hpp"

namespace dcl::count {

/// A kernel's launches are told apart by their integer arguments, which may bear on the work. Of
/// each sort it takes launches 1, 2, 3, 5, 8 and so on: data changes as a job goes, and those
/// numbers keep in step with no loop.
class launch_counter final : public executor::launch_runner {
public:
  /// Once counting has taken about this long, only sorts that are new are counted.
  explicit launch_counter(double seconds) : most_seconds_(seconds) {}

  void run(const executor::worker_list& workers, const executor::invocation& current) override;

  /// By kernel: the launches that were counted, each with the work-items of all that it stands for.
  [[nodiscard]] std::map<std::string, std::vector<std::pair<energy::kernel_counts, double>>>
  counts() const;

  /// By kernel, why it could not be counted.
  std::map<std::string, std::string> uncounted;
  double seconds_counting = 0;

private:
  /// Comes before the launch itself, and leaves its buffers as they were.
  void study(executor::worker& on, const executor::invocation& current);
  struct sort {
    double launches = 0;
    double items = 0;
    double next_counted = 1;
    /// Each with its number among the launches.
    std::vector<std::pair<energy::kernel_counts, double>> counted;
  };

  sort& sort_of(const kernel_description& kernel, const std::vector<std::byte>& arguments);
  energy::kernel_counts count(executor::worker& on, const executor::invocation& current);

  double most_seconds_;
  /// By kernel and arguments.
  std::map<std::string, std::map<std::vector<std::byte>, sort>> sorts_;
};

} // namespace dcl::count
