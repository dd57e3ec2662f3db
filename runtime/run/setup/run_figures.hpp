// The figures that one rank measured, from which the report and the summary are made.
#pragma once

#include "runtime/execution/executor/executor.hpp"
#include "runtime/models/dispatch/dispatcher.hpp"
#include "runtime/platform/sensors/device_energy.hpp"
#include "runtime/platform/trace/phases.hpp"
#include "runtime/platform/trace/throughput.hpp"

namespace dcl::setup {

struct run_figures {
  enum class outcome : std::uint8_t { finished, stopped, finished_before };
  struct saved {
    int64_t bytes = 0;
    double pause_seconds = 0;
    /// Until it had its name. Only the first rank knows.
    double seconds = 0;
  };
  struct balance_figures {
    int64_t moves = 0;
    int64_t redeals = 0;
    /// Over all windows, the kernel time of each one's busiest worker, and of an average one.
    double busiest_seconds = 0;
    double mean_seconds = 0;
  };
  struct background_figures {
    int64_t blocks = 0;
    int64_t slices = 0;
    double busy_seconds = 0;
    /// By the foreground.
    double waited_seconds = 0;
  };

  outcome how = outcome::finished;
  double seconds = 0;
  int64_t launches = 0;
  /// The others were replayed.
  int64_t launches_planned = 0;
  executor::executor::figures own{};
  std::vector<std::string> device_names{};
  /// That of the first device.
  std::string backend{};
  /// Between the job's workers. They are the same on every rank.
  std::vector<std::string> routes{};
  std::vector<trace::kernel_totals> by_device{};
  std::vector<executor::executor::form_used> forms{};
  /// These two are the same on every rank. A worker is given by its rank and its device.
  std::vector<dispatch::dispatch_decision> decisions{};
  std::vector<std::pair<int, std::string>> workers{};
  trace::rank_activity activity{};
  /// Of the devices that this rank reads for its node.
  std::vector<sensors::device_energy> energy{};
  /// Since the depth last changed. Only the first rank's is gathered.
  int64_t deepest_ghost_zone = 0;
  /// Empty if the spec stores nothing.
  std::string output{};
  bool has_resumed = false;
  std::vector<saved> checkpoints{};
  std::string last_checkpoint{};
  /// The same on every rank. Empty unless cuts followed measured times.
  std::optional<balance_figures> balance{};
  background_figures background{};
  trace::throughput_counters counters{};
  std::vector<trace::progress_sample> progress{};
  /// By kernel, why a launch ran whole on one device. The same on every rank.
  std::map<std::string, std::string> uncut{};
  /// Why the rank held far more than its share, or "".
  std::string memory_excess{};
  /// By kernel, as `standings_of` gives them.
  std::map<std::string, std::vector<std::pair<std::string, std::string>>> pointers{};

  [[nodiscard]] trace::kernel_totals kernels() const {
    trace::kernel_totals all;
    for (const trace::kernel_totals& own : by_device) trace::add_to(all, own);
    return all;
  }
};

/// Thrown on every rank to leave a plan that has not failed.
struct run_ended {
  run_figures::outcome how;
};

} // namespace dcl::setup
