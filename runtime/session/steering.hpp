// Decides for each launch of a run how it is shared out, and whether it is run in pieces.
#pragma once

#include "runtime/pieces/throughput_sampler.hpp"
#include "runtime/session/balancing.hpp"
#include "runtime/session/dispatching.hpp"

namespace dcl {

/// Unlike devices get their shares from the dispatcher, and like ones from the balancer. Every rank
/// makes the same calls.
class steering {
public:
  /// All five outlive it. From now on, the pipeline asks it.
  steering(network& ranks, const declarations& declared, executor& devices, pipeline& steps,
           const history& known);
  steering(const steering&) = delete;
  steering& operator=(const steering&) = delete;

  /// Null for the job's own weights.
  [[nodiscard]] std::shared_ptr<const team> shares_for_background() const;
  /// After the last step has ended. Returns what the history should learn.
  history conclude();
  void add_figures(run_figures& to) const;

private:
  const roster& workers_;
  dispatching dispatching_;
  std::optional<balancing> balancing_;
  std::optional<throughput_sampler> sampler_;
};

} // namespace dcl
