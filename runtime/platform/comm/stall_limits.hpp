// The limits on how long a job may stand still before it is ended.
#pragma once

#include <chrono>
#include <cmath>

namespace dcl::comm {

struct stall_limits {
  /// A rank that keeps others waiting for this many seconds is named.
  double patience = 30;
  /// In seconds from `started`. Once it has passed, a stall ends the job.
  double time_limit = HUGE_VAL;
  std::chrono::steady_clock::time_point started{};

  [[nodiscard]] bool is_time_up() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count() >=
           time_limit;
  }
};

constexpr const char* after_a_stall =
    "The same command goes on from the last checkpoint. If the job was only slow, raise "
    "--time-limit or DCL_STALL_SECONDS.";

} // namespace dcl::comm
