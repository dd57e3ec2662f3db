// The policy that gives each launch the devices and the shares that the dispatcher chooses, and
// tells that what the launches took.
#pragma once

#include "runtime/execution/device/gpu_load.hpp"
#include "runtime/models/dispatch/dispatcher.hpp"
#include "runtime/run/policies/review.hpp"
#include "runtime/run/setup/declarations.hpp"

namespace dcl {

class dispatch_policy final : public adaptive_policy {
public:
  /// All five outlive it.
  dispatch_policy(network& ranks, const declarations& declared, executor& devices, pipeline& steps,
                  const history& known);

  bool admit(launch_request& request, const std::vector<std::byte>& arguments) override;
  [[nodiscard]] bool is_review_due() const override;
  std::string own_figures() override;
  void review(const review_window& ended) override;

  [[nodiscard]] bool adapts() const { return rules_.adapts; }
  /// What the history should learn.
  [[nodiscard]] history findings() const { return dispatcher_.findings(); }
  [[nodiscard]] const std::vector<dispatch_decision>& decisions() const {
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

  network& ranks_;
  const declarations& declared_;
  executor& devices_;
  pipeline& steps_;
  dispatch_rules rules_;
  dispatcher dispatcher_;
  std::vector<known_kernel> kernels_;
  std::vector<dispatcher::launch::use> uses_;
  core_load cores_;
  /// By local id.
  std::vector<gpu_load> gpus_;
  instant began_ = 0;
};

/// Whether each device gives it the same bits.
bool is_portable(const kernel_description& kernel);

} // namespace dcl
