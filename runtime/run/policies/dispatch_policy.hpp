// The policy that gives each launch the devices and the shares that the dispatcher chooses, and
// tells that what the launches took.
#pragma once

#include "runtime/execution/device/gpu_load.hpp"
#include "runtime/models/dispatch/dispatcher.hpp"
#include "runtime/run/policies/review.hpp"
#include "runtime/run/setup/declarations.hpp"

namespace dcl::policies {

class dispatch_policy final : public adaptive_policy {
public:
  /// All five outlive it.
  dispatch_policy(comm::network& ranks, const setup::declarations& declared,
                  executor::executor& devices, pipeline::pipeline& steps,
                  const timings::history& known);

  bool admit(planner::launch_request& request, const std::vector<std::byte>& arguments) override;
  [[nodiscard]] bool is_review_due() const override;
  std::string own_figures() override;
  void review(const review_window& ended) override;

  [[nodiscard]] bool adapts() const { return rules_.adapts; }
  /// What the history should learn.
  [[nodiscard]] timings::history findings() const { return dispatcher_.findings(); }
  [[nodiscard]] const std::vector<dispatch::dispatch_decision>& decisions() const {
    return dispatcher_.decisions();
  }

private:
  struct known_kernel {
    std::string name;
    /// By parameter.
    std::vector<bool> writes;
    /// The stretches of the arguments that may bear on its work.
    std::vector<span> telling_bytes{};
  };

  void add_kernel();
  double slowdown_at(std::size_t local_id);

  comm::network& ranks_;
  const setup::declarations& declared_;
  executor::executor& devices_;
  pipeline::pipeline& steps_;
  dispatch::dispatch_rules rules_;
  dispatch::dispatcher dispatcher_;
  std::vector<known_kernel> kernels_;
  std::vector<dispatch::dispatcher::launch::use> uses_;
  node::core_load cores_;
  /// By local id.
  std::vector<device::gpu_load> gpus_;
  trace::instant began_ = 0;
};

/// Whether each device gives it the same bits.
bool is_portable(const kernel_description& kernel);

} // namespace dcl::policies
