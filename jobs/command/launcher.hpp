// Starts a built program on this machine's MPI.
#pragma once

#include "jobs/command/processes.hpp"

namespace dcl {

/// This process becomes the launcher in DCL_MPIEXEC, or else the one of the MPI that dcl was built
/// with.
[[noreturn]] void launch_ranks(int ranks, const command_line& job);

} // namespace dcl
