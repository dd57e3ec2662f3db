// The timer that measures a device's launches, at little cost to them, and keeps its queue short.
#pragma once

#include <array>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/trace/kernel_total.hpp"

namespace dcl::device {

/// Waits for the command.
double seconds_of(const backend::event& timed);

/// What one command of the driver's does.
struct launch_work {
  double items = 0;
  double groups = 0;
  /// If it takes no longer than this, it is bound by memory.
  double streaming_seconds = 0;
  /// Of the device's compute units, those that it may use.
  double share_of_device = 1;
};

/// Timing a launch costs a few microseconds, so short ones are timed about once in each millisecond
/// that they run, and at least once in 32. The others count as the last of their kind did.
class launch_timer {
public:
  /// Launches of one kernel, of about one size.
  struct kind {
    std::size_t key = 0;
    /// The kernel's name and total.
    trace::kernel_totals::value_type* kernel = nullptr;
    double seconds_per_item = 0;
    int untimed_left = 0;
    /// On a CPU's threads. 0 until it is known.
    double threaded_seconds = 0;
    /// Whether to run in the calling thread, as that is being tried or has proved quicker.
    bool runs_inline = false;
    int slow_inline_runs = 0;
  };

  /// `can_run_inline` is for a CPU device that has the choice.
  explicit launch_timer(bool can_run_inline) : can_run_inline_(can_run_inline) {}

  kind& kind_of(const backend::kernel& launched, const std::string& name, double items);
  /// Counts a launch. Returns the event to queue it with, or null. It may wait for an earlier
  /// launch. A piece is always timed, and never runs inline.
  backend::event_ptr* count(kind& launched, const launch_work& work, bool is_piece);
  /// Waits for the timed launches.
  void collect_all();
  /// Waits until at most two are left that are long, or may be.
  void collect_long();

  [[nodiscard]] double busy_seconds() const { return trace::sum_of(totals_).seconds; }
  [[nodiscard]] const trace::kernel_totals& totals() const { return totals_; }

  /// For a tuner, which can afford it.
  bool times_all = false;

private:
  struct timed_launch {
    backend::event_ptr event;
    std::size_t key = 0;
    launch_work work;
    bool is_inline = false;
    trace::kernel_total* total = nullptr;
  };

  void collect_oldest();

  bool can_run_inline_;
  std::array<kind, 251> kinds_{};
  /// A ring of those that are under way.
  std::array<timed_launch, 8> timed_{};
  std::size_t begun_ = 0;
  std::size_t ended_ = 0;
  trace::kernel_totals totals_;
};

} // namespace dcl::device
