#include "runtime/run/policies/policy_set.hpp"

#include <algorithm>

namespace dcl::policies {
namespace {

/// Ranks that share a GPU would see each other's kernels in their own times.
bool wants_balance(const executor::device_table& workers, const setup::job_settings& settings) {
  const auto is_shared = [](const executor::device_table::entry& each) {
    return each.is_gpu && each.sharers > 1;
  };
  return workers.entries.size() > 1 && !settings.fixed_plan &&
         (settings.balance == setup::balance_choice::always ||
          (settings.balance == setup::balance_choice::automatic &&
           std::ranges::none_of(workers.entries, is_shared)));
}

} // namespace

policy_set::policy_set(comm::network& ranks, const setup::declarations& declared,
                       executor::executor& devices, pipeline::pipeline& steps,
                       const timings::history& known)
    : workers_(devices.workers()),
      reviewer_(ranks, devices, steps),
      ghost_zones_(steps, devices.agreed().tunes_halos),
      dispatch_(ranks, declared, devices, steps, known) {
  const setup::job_settings& settings = declared.settings;
  const auto add_adaptive = [&](adaptive_policy& added) {
    reviewer_.add(added);
    steps.add_policy(added);
  };
  steps.add_policy(reviewer_);
  add_adaptive(ghost_zones_);
  add_adaptive(dispatch_);
  if (settings.tuning.counts_throughput) steps.add_policy(counting_.emplace(workers_));
  if (wants_balance(workers_, settings)) {
    // Each rank chooses its own launches to count, but all must watch a launch or none.
    add_adaptive(balance_.emplace(ranks, devices, steps,
                                  balance_rules{settings.balance == setup::balance_choice::always,
                                                !settings.tuning.counts_throughput}));
  }
  reviewer_.review_all(review_window::occasion::opening);
}

std::shared_ptr<const planner::team> policy_set::shares_for_background() const {
  // Unlike devices might round differently, and so the CPU in reserve gets nothing.
  if (workers_.has_reserve)
    return std::make_shared<const planner::team>(std::vector<int64_t>{1, 0},
                                                 workers_.workers->layout());
  return balance_ && !dispatch_.adapts() ? balance_->shares() : nullptr;
}

timings::history policy_set::conclude() {
  reviewer_.review_all(review_window::occasion::closing);
  return dispatch_.findings();
}

void policy_set::add_figures(setup::run_figures& to) const {
  to.decisions = dispatch_.decisions();
  to.deepest_ghost_zone = ghost_zones_.deepest();
  if (balance_ && (!dispatch_.adapts() || balance_->has_steered()))
    to.balance = balance_->figures();
  if (counting_) to.counters = counting_->sampler.counters();
}

} // namespace dcl::policies
