// `dcl exec`: runs an OpenCL host program, with ranks behind its one device.
#pragma once

#include "jobs/launch/command_options.hpp"

namespace dcl::exec {

/// Returns the exit code, or throws. With 0 ranks, it starts one unless a launcher has started it.
int exec_command(const launch::command_options& given);

} // namespace dcl::exec
