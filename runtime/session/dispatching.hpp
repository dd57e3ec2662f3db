// Joins the dispatcher to a run: tells it of launches, and measures the windows that it judges.
#pragma once

#include "runtime/devices/load_meter.hpp"
#include "runtime/dispatch/dispatcher.hpp"
#include "runtime/session/declarations.hpp"
#include "runtime/session/pipeline.hpp"

namespace dcl {

/// Every rank makes the same calls.
class dispatching {
public:
  /// All five outlive it. It takes the devices' load, and the first window starts.
  dispatching(network& ranks, const declarations& declared, executor& devices, pipeline& steps,
              const history& known);

  /// May first run all the steps so far. `arguments` are as in `command`.
  const std::shared_ptr<const team>& shares_for(const launch_request& request,
                                                const std::vector<std::byte>& arguments);
  [[nodiscard]] bool adapts() const { return rules_.adapts; }
  /// After the last step has ended. Returns what the history should learn.
  history conclude();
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
  double slowdown_at(std::size_t place);
  void close_window();

  network& ranks_;
  const declarations& declared_;
  executor& devices_;
  pipeline& steps_;
  dispatch_rules rules_;
  dispatcher dispatcher_;
  std::vector<known_kernel> kernels_;
  std::vector<dispatcher::launch::use> uses_;
  core_load cores_;
  /// By place.
  std::vector<gpu_load> gpus_;
  std::vector<kernel_totals> totals_before_;
  instant began_ = 0;
  double idle_before_ = 0;
};

/// Whether each device gives it the same bits.
bool is_portable(const kernel_description& kernel);

} // namespace dcl
