// A part that does not fit its device. Whoever knows the plan words the message.
#pragma once

#include <exception>
#include <string>

#include "runtime/planning/planner/capacity.hpp"

namespace dcl::executor {

struct out_of_device_memory : std::exception {
  buffer_id buffer{};
  /// Of that buffer, and of all the worker's buffers together.
  int64_t bytes = 0;
  int64_t total_bytes = 0;
  std::string device_name;
  planner::memory_limits limits;
  /// With the shares of other ranks.
  int64_t whole_device_bytes = 0;
  bool is_limited_by_cgroup = false;
};

} // namespace dcl::executor
