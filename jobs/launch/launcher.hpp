// The command line and the environment with which this machine's MPI starts a built program.
#pragma once

#include "core/launcher_variables.hpp"
#include "jobs/launch/processes.hpp"

namespace dcl::launch {

/// Comes before the program is built, so that a signal to save is kept until the job can act on it.
void prepare_to_launch(const command_line& options);

/// Uses the launcher in DCL_MPIEXEC, or else the one of the MPI that dcl was built with. It sets
/// this process's environment up for that.
command_line launcher_line(int ranks, const command_line& job);

/// Returns whether a job of one rank can do without a launcher, and if so sets this process's
/// environment up for that. `folder` is private, and takes MPI's temporary files.
bool prepare_lone_rank(const std::string& folder);

/// Stays with the job, and returns its exit code.
int launch_ranks(int ranks, const command_line& job);

/// Whether the launcher is taken to be MPICH's.
bool is_hydra();

/// A launcher's exit code, with 128 added where it is only the number of a rank's fatal signal.
int as_a_shells_code(int launchers_code);

} // namespace dcl::launch
