// Load balancing: moves the cut between launches so that parts take equal time, and has idle
// workers take over the rest of a long launch.
#pragma once

#include "runtime/execution/pieces/strip_sampler.hpp"
#include "runtime/execution/pieces/watched_launch.hpp"
#include "runtime/models/balance/balancer.hpp"
#include "runtime/run/policies/review.hpp"
#include "runtime/run/setup/run_figures.hpp"

namespace dcl::policies {

struct balance_rules {
  /// Whether it moves work however little that gains.
  bool always_moves = false;
  /// Whether long launches are balanced while they run.
  bool watches = true;
};

/// It refines the shares that earlier policies have given, and leaves alone any launch whose shares
/// are fixed or leave a worker out.
class balance_policy final : public adaptive_policy {
public:
  /// All three outlive it.
  balance_policy(comm::network& ranks, executor::executor& devices, pipeline::pipeline& steps,
                 balance_rules rules);

  bool admit(planner::launch_request& request, const std::vector<std::byte>& arguments) override;
  executor::launch_runner* runner_for(const planner::step& planned, bool is_taken) override;
  /// If the launch is watched, this runs it to its end.
  void after_launch(const planner::launch_request& request,
                    const std::vector<std::byte>& arguments) override;
  [[nodiscard]] bool is_review_due() const override {
    return planned_seconds_ >= balancer_.window_seconds();
  }
  std::string own_figures() override;
  void review(const review_window& ended) override;

  /// Null until the cut has moved.
  [[nodiscard]] const std::shared_ptr<const planner::team>& shares() const { return shares_; }
  /// Whether any launch has been its to balance.
  [[nodiscard]] bool has_steered() const { return !kernels_.empty(); }
  [[nodiscard]] setup::run_figures::balance_figures figures() const { return figures_; }

private:
  struct known_kernel {
    /// A worker's time for each work-item of the whole launch. 0 until it has been measured.
    double seconds_per_item = 0;
    /// The shares that its last launch came with, and those that it ran with. Null stands for the
    /// job's own.
    std::shared_ptr<const planner::team> offered{};
    std::shared_ptr<const planner::team> used{};
    /// In the window under way.
    double items = 0;
    double items_shared_out = 0;
    bool is_sampled = false;
  };
  /// Where some of a kernel's time went on a worker.
  struct sample {
    std::size_t kernel = 0;
    std::size_t worker = 0;
    balance::cost_stretch cost;
    /// If so, it is placed in the whole launch. Otherwise it shows only the shape of the part.
    bool is_watched = false;
  };

  [[nodiscard]] double expected_seconds(const planner::step& planned,
                                        const known_kernel& kernel) const;
  [[nodiscard]] std::vector<double> bounds_of(
      const std::shared_ptr<const planner::team>& shares) const;
  [[nodiscard]] std::vector<balance::leftover> gather_leftovers();
  [[nodiscard]] std::vector<balance::cost_stretch> costs_in(
      const review_window& ended, const std::vector<sample>& samples) const;
  balance::balance_window close_window(const review_window& ended);

  comm::network& ranks_;
  executor::executor& devices_;
  pipeline::pipeline& steps_;
  balance_rules rules_;
  int workers_;
  /// Of all workers, for a kernel that has not been measured.
  double operations_each_second_ = 0;
  balance::balancer balancer_;
  std::shared_ptr<const planner::team> shares_;
  pieces::watched_launch watch_;
  pieces::strip_sampler strips_;
  /// These two are of the launch under way.
  bool is_steering_ = false;
  std::optional<int> watched_dimension_;
  std::vector<known_kernel> kernels_;
  setup::run_figures::balance_figures figures_;

  // Of the window under way.
  double planned_seconds_ = 0;
  std::vector<sample> watched_;
  /// By buffer, as a multiple of its bytes. It is 0 if no launch of the window has needed it.
  std::vector<double> cost_of_moving_;
};

} // namespace dcl::policies
