// The message for a job that does not fit its devices.
#pragma once

#include "runtime/execution/executor/out_of_device_memory.hpp"

namespace dcl::pipeline {

/// `launches` are the one that failed, and those planned after it.
std::string memory_advice(const executor::out_of_device_memory& refusal,
                          const std::string& buffer_name, const planner::job_state& job,
                          const std::vector<planner::launch_request>& launches);

} // namespace dcl::pipeline
