// The timer that measures a device's launches, at little cost to them, and keeps its queue short.
#pragma once

#include <array>
#include <unordered_map>

#include "runtime/execution/device/peer_waits.hpp"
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
/// that they run, and at least once in 32. The others count as the last of their kind did. A
/// graph is timed as a whole, and its launches divide that time in proportion to their last.
class launch_timer {
public:
  /// Launches of one kernel, of about one size.
  struct kind {
    /// The kernel's name and total.
    trace::kernel_totals::value_type* kernel = nullptr;
    double seconds_per_item = 0;
    int untimed_left = 0;
    /// Since it was last timed by itself.
    int times_held = 0;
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
  /// Whether a launch is known to be so short that it is better held back for a graph. One that is
  /// long enough to be timed by itself at little cost has its turn now and then.
  [[nodiscard]] bool is_short(const kind& launched, const launch_work& work) const;
  void count_held(kind& launched, const launch_work& work);
  [[nodiscard]] double held_seconds() const { return held_seconds_; }
  /// The held launches are about to be queued. Returns the event to queue their graph with, or the
  /// last of them if they have none. It is as that of `count`.
  backend::event_ptr* release_held(bool as_graph);
  /// Waits for the timed launches.
  void collect_all();
  /// Waits until at most two are left that are long, or may be, as any graph may.
  void collect_long();

  [[nodiscard]] double busy_seconds() const { return trace::sum_of(totals_).seconds; }
  [[nodiscard]] const trace::kernel_totals& totals() const { return totals_; }

  /// For a tuner, which can afford it.
  bool times_all = false;
  /// Null for a device with no peers.
  peer_waits* peers = nullptr;

private:
  struct counted_launch {
    kind* of = nullptr;
    launch_work work;

    [[nodiscard]] double expected_seconds() const { return of->seconds_per_item * work.items; }
  };
  struct timed_command {
    backend::event_ptr event;
    std::vector<counted_launch> launches;
    /// A piece's time says nothing of its kind's.
    bool is_piece = false;
    bool is_inline = false;
  };

  static void add_to_total(const counted_launch& launched);
  static void add_time(const counted_launch& launched, double seconds);
  static double expected_seconds_of(const std::vector<counted_launch>& launches);
  timed_command& next_timed();
  void collect_oldest();
  static void choose_threads(kind& launched, double seconds, bool was_inline);

  bool can_run_inline_;
  /// By kernel and class of size.
  std::unordered_map<std::size_t, kind> kinds_;
  std::vector<counted_launch> held_;
  double held_seconds_ = 0;
  /// Room for the times of a graph's launches.
  std::vector<double> shares_;
  /// Of the held launches since any were timed.
  std::size_t untimed_held_ = 0;
  double untimed_seconds_ = 0;
  /// A ring of those that are under way.
  std::array<timed_command, 8> timed_{};
  std::size_t begun_ = 0;
  std::size_t ended_ = 0;
  trace::kernel_totals totals_;
};

} // namespace dcl::device
