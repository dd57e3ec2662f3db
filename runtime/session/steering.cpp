#include "runtime/session/steering.hpp"

#include <algorithm>

namespace dcl {
namespace {

/// Ranks that share a GPU would see each other's kernels in their own times.
bool wants_balance(const roster& workers, const job_settings& settings) {
  const auto is_shared = [](const roster::entry& each) { return each.is_gpu && each.sharers > 1; };
  return workers.entries.size() > 1 && !settings.fixed_plan &&
         (settings.balance == balance_choice::always ||
          (settings.balance == balance_choice::automatic &&
           std::ranges::none_of(workers.entries, is_shared)));
}

} // namespace

steering::steering(network& ranks, const declarations& declared, executor& devices, pipeline& steps,
                   const history& known)
    : workers_(devices.workers()), dispatching_(ranks, declared, devices, steps, known) {
  const job_settings& settings = declared.settings;
  if (!dispatching_.adapts() && wants_balance(workers_, settings)) {
    balancing_.emplace(ranks, devices, steps, settings.balance == balance_choice::always);
    steps.after_launch = [this](const launch_request& request,
                                const std::vector<std::byte>& arguments) {
      balancing_->after_launch(request, arguments);
    };
  }
  if (settings.tuning.counts_throughput) sampler_.emplace(workers_);
  steps.shares_for = [this](const launch_request& request,
                            const std::vector<std::byte>& arguments) {
    const std::shared_ptr<const team>& dispatched = dispatching_.shares_for(request, arguments);
    return balancing_ ? balancing_->shares_for_next() : dispatched;
  };
  steps.runner_for = [this](const step& planned) -> part_runner* {
    part_runner* balanced = balancing_ ? balancing_->runner_for(planned, !sampler_) : nullptr;
    return sampler_ && sampler_->wants(planned) ? &*sampler_ : balanced;
  };
}

std::shared_ptr<const team> steering::shares_for_background() const {
  // The CPU in reserve might round differently.
  if (workers_.has_reserve)
    return std::make_shared<const team>(std::vector<int64_t>{1, 0}, workers_.workers->layout());
  return balancing_ ? balancing_->shares() : nullptr;
}

history steering::conclude() {
  if (balancing_) balancing_->conclude();
  return dispatching_.conclude();
}

void steering::add_figures(run_figures& to) const {
  to.decisions = dispatching_.decisions();
  if (balancing_) to.balance = balancing_->figures();
  if (sampler_) to.counters = sampler_->counters();
}

} // namespace dcl
