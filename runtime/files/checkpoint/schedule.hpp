// The schedule, which says when a job should save, and when it must stop. The first rank's wishes
// decide.
#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/platform/comm/agreement.hpp"

namespace dcl::checkpoint {

/// Times are in seconds from the program's start.
class checkpoint_schedule {
public:
  static constexpr double seconds_to_exit = 0.3;

  /// `seconds_to_write` is 0 if no checkpoint of this job has been timed.
  checkpoint_schedule(double now, double interval, double limit, double bytes,
                      double seconds_to_write)
      : interval_(interval),
        limit_(limit),
        last_save_point_(now),
        last_save_(now),
        last_keep_up_(now) {
    constexpr double slow_disk = 200e6;
    write_ = seconds_to_write > 0 ? seconds_to_write : std::min(bytes / slow_disk, limit / 8);
  }

  void note_save_point(double now) {
    const double pass = now - last_save_point_;
    // Short inner passes must not make a long outer one be forgotten, but a slow start must be.
    if (pass >= long_pass_ || now > long_pass_end_ + 4 * long_pass_) {
      long_pass_ = pass;
      long_pass_end_ = now;
    }
    last_save_point_ = now;
    ++save_points_since_keep_up_;
  }

  /// Called as a pause ends.
  void note_save(double now) { last_save_ = last_save_point_ = now; }
  void note_write(double seconds) { write_ = seconds; }

  /// Whether it is time to get the memory for a rank's share of the next checkpoint.
  [[nodiscard]] bool is_near(double now, double bytes) const {
    constexpr double slow_pinning = 500e6;
    return now + bytes / slow_pinning >= last_save_ + interval_;
  }

  comm::wish due(double now, bool is_writing, bool is_preparing) {
    // A pass may be under way before a wish is heard and another before it is granted, and devices
    // may be two launches behind.
    if (now + 4 * long_pass_ + (is_writing ? 4 : 2) * write_ + seconds_to_exit >= limit_)
      return comm::wish::stop;
    if (!is_writing && !is_preparing && now >= last_save_ + interval_) return comm::wish::save;
    if (now < last_keep_up_ + 0.5 || save_points_since_keep_up_ < 8) return comm::wish::none;
    last_keep_up_ = now;
    save_points_since_keep_up_ = 0;
    return comm::wish::keep_up;
  }

private:
  double interval_;
  double limit_;
  double write_;
  double long_pass_ = 0;
  double long_pass_end_ = 0;
  double last_save_point_;
  double last_save_;
  double last_keep_up_;
  int64_t save_points_since_keep_up_ = 0;
};

} // namespace dcl::checkpoint
