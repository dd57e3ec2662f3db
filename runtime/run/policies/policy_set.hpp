// The policies of a job that is run for its results, and the order in which they apply.
#pragma once

#include "runtime/execution/pieces/throughput_sampler.hpp"
#include "runtime/run/policies/balance_policy.hpp"
#include "runtime/run/policies/dispatch_policy.hpp"
#include "runtime/run/policies/ghost_zone_policy.hpp"
#include "runtime/run/setup/run_figures.hpp"

namespace dcl::policies {

/// Dispatch gives unlike devices shares by their speeds. Balancing then moves the cut, among like
/// or unlike devices, where the cost of the groups is uneven. Every rank makes the same calls.
class policy_set {
public:
  /// All five outlive it. It adds its policies to the pipeline.
  policy_set(comm::network& ranks, const setup::declarations& declared, executor::executor& devices,
             pipeline::pipeline& steps, const timings::history& known);

  /// Null for the job's own weights.
  [[nodiscard]] std::shared_ptr<const planner::team> shares_for_background() const;
  /// After the last step. Returns what the history should learn.
  timings::history conclude();
  void add_figures(setup::run_figures& to) const;

private:
  /// Offers the launches that the throughput counters want to their sampler.
  struct counting_policy final : pipeline::policy {
    explicit counting_policy(const executor::device_table& workers) : sampler(workers) {}
    executor::launch_runner* runner_for(const planner::step& planned, bool is_taken) override {
      return !is_taken && sampler.wants(planned) ? &sampler : nullptr;
    }
    pieces::throughput_sampler sampler;
  };

  const executor::device_table& workers_;
  reviewer reviewer_;
  ghost_zone_policy ghost_zones_;
  dispatch_policy dispatch_;
  std::optional<counting_policy> counting_;
  std::optional<balance_policy> balance_;
};

} // namespace dcl::policies
