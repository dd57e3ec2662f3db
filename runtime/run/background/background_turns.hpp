// The rules for when the background gets the rank's thread and its devices.
#pragma once

#include <boost/context/fiber.hpp>

#include "runtime/execution/executor/executor.hpp"
#include "runtime/platform/comm/network.hpp"
#include "runtime/run/background/pause_record.hpp"
#include "runtime/run/background/slice_feeder.hpp"

namespace dcl::background {

/// The background's statements run on a stack of their own, and hand the thread back wherever they
/// would wait. They go on only while the foreground waits, is away, or owes them time.
class background_turns {
public:
  /// `work` is called on that stack, once for each `add_work`. While `is_stalled`, it cannot go on,
  /// and is owed nothing. The others outlive this.
  background_turns(comm::network& ranks, executor::executor& foreground, std::function<void()> work,
                   std::function<bool()> is_stalled);
  background_turns(const background_turns&) = delete;
  background_turns& operator=(const background_turns&) = delete;
  ~background_turns();

  [[nodiscard]] slice_feeder& slices() { return slices_; }
  /// Only for `work`: lets the foreground go on.
  void pause();

  void add_work() { ++work_left_; }
  /// Of the devices' time, while there is work.
  double share = 0;

  /// These three throw what `work` threw.
  void check() const {
    if (fault_) std::rethrow_exception(fault_);
  }
  void wait_until(const std::function<bool()>& holds);
  void between_steps();
  /// The foreground leaves the devices alone from now until `come_back`.
  void go_away();
  void come_back();

  [[nodiscard]] double seconds_waited() const { return seconds_waited_; }

private:
  [[nodiscard]] bool has_work() const { return work_left_ > 0 && !is_stalled_() && !fault_; }
  [[nodiscard]] double short_slice() const;
  void open(double seconds, double sure_seconds = 0);
  void resume();
  void serve(double most_seconds);
  void settle_debt();
  void on_wait(trace::instant since, bool has_ended);

  comm::network& ranks_;
  executor::executor& foreground_;
  std::function<void()> work_;
  std::function<bool()> is_stalled_;
  int64_t work_left_ = 0;
  std::exception_ptr fault_;
  slice_feeder slices_{[this] { pause(); }};
  /// Whichever of the two is not running.
  boost::context::fiber other_;

  bool is_open_ = false;
  /// How long the foreground works at a stretch.
  double burst_seconds_ = 1e-3;
  trace::instant closed_at_ = trace::clock_now();
  /// Of the times that it has gone away. The second is set while it is.
  pause_record pauses_;
  std::optional<trace::instant> away_since_;
  double owed_seconds_ = 0;
  trace::instant settled_at_ = trace::clock_now();
  double used_when_settled_ = 0;
  double seconds_on_host_ = 0;
  double seconds_waited_ = 0;
};

} // namespace dcl::background
