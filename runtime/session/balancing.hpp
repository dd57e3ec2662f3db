// Joins the balancer to a run: measures the windows that it judges, and sees long launches through.
#pragma once

#include "runtime/balance/balancer.hpp"
#include "runtime/pieces/strip_sampler.hpp"
#include "runtime/pieces/watched_launch.hpp"
#include "runtime/session/pipeline.hpp"
#include "runtime/session/run_figures.hpp"

namespace dcl {

/// For a job whose workers are alike. Every rank makes the same calls, and for each launch the
/// first three in turn.
class balancing {
public:
  /// All three outlive it. A restless one moves and deals anew whatever the gain.
  balancing(network& ranks, executor& devices, pipeline& steps, bool is_restless);

  /// May first run all the steps so far.
  const std::shared_ptr<const team>& shares_for_next();
  part_runner* runner_for(const step& planned, bool may_watch);
  /// If the launch is watched, this runs it to its end.
  void after_launch(const launch_request& request, const std::vector<std::byte>& arguments);

  /// After the last step has ended.
  void conclude() { close_window(); }

  /// Null for the job's own weights.
  [[nodiscard]] const std::shared_ptr<const team>& shares() const { return shares_; }
  [[nodiscard]] run_figures::balance_figures figures() const { return figures_; }

private:
  struct known_kernel {
    /// A worker's time for each work-item of the whole launch. 0 until it has been measured.
    double seconds_per_item = 0;
    /// In the window under way.
    double items = 0;
    double items_shared_out = 0;
    bool is_sampled = false;
    /// By place, what watched launches took of the kernel's time, and all of it before this window.
    std::vector<double> watched_seconds{};
    std::vector<double> seconds_before{};
  };

  [[nodiscard]] bool can_watch(const step& planned) const;
  [[nodiscard]] std::string own_window();
  void add_costs(std::size_t kernel, std::size_t place, double seconds);
  balance_window close_window();

  network& ranks_;
  executor& devices_;
  pipeline& steps_;
  bool is_restless_;
  int workers_;
  /// Of all workers, for a kernel that has not been measured.
  double operations_each_second_ = 0;
  balancer balancer_;
  std::shared_ptr<const team> shares_;
  watched_launch watch_;
  strip_sampler strips_;
  std::optional<int> watched_dimension_;
  std::vector<known_kernel> kernels_;
  run_figures::balance_figures figures_;

  // Of the window under way.
  double planned_seconds_ = 0;
  std::vector<cost_stretch> costs_;
  std::vector<bool> is_used_;
  instant began_ = clock_now();
  double idle_before_ = 0;
};

} // namespace dcl
