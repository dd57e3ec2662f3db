// What one rank measured.
#pragma once

#include "runtime/dispatch/dispatcher.hpp"
#include "runtime/executor/executor.hpp"
#include "runtime/sensors/device_energy.hpp"

namespace dcl {

struct run_figures {
  enum class outcome : std::uint8_t { finished, stopped, finished_before };
  struct saved {
    int64_t bytes = 0;
    double pause_seconds = 0;
    /// Until it had its name. Only the first rank knows.
    double seconds = 0;
  };

  outcome how = outcome::finished;
  double seconds = 0;
  int64_t launches = 0;
  /// The others were replayed.
  int64_t launches_planned = 0;
  executor::figures own{};
  std::vector<std::string> device_names{};
  kernel_totals kernels{};
  std::vector<executor::form_used> forms{};
  /// These two are the same on every rank. A worker is given by its rank and its device.
  std::vector<dispatch_decision> decisions{};
  std::vector<std::pair<int, std::string>> workers{};
  rank_activity activity{};
  /// Of the devices that this rank reads for its node.
  std::vector<device_energy> energy{};
  /// Empty if the spec stores nothing.
  std::string output{};
  bool has_resumed = false;
  std::vector<saved> checkpoints{};
  std::string last_checkpoint{};
};

/// Thrown on every rank to leave a plan that has not failed.
struct run_ended {
  run_figures::outcome how;
};

} // namespace dcl
