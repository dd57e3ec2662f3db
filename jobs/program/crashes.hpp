// The ends of a rank whose own thread cannot go through the failure channel.
#pragma once

#include "runtime/platform/comm/stall_limits.hpp"

namespace dcl::program {

/// On a CPU, a kernel that strays outside what its rank holds takes the process down, and AMD's
/// driver aborts for one. The rank then names the launch. Call it after the drivers have started,
/// since they set handlers of their own.
void explain_crashes();

/// Starts a thread that ends the rank if it stands still past the time limit. That is for stalls
/// which no roll call finds, as no rank is left polling: a kernel that never ends on any of them.
void end_rank_if_stuck(const comm::stall_limits& limits);

} // namespace dcl::program
