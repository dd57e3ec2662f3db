#include "jobs/launch/launcher.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "core/errors.hpp"
#include "core/hwloc_plugins.hpp"
#include "core/installation.hpp"
#include "jobs/launch/supervisor.hpp"

namespace dcl::launch {
namespace {

void set_unless_set(const char* variable, const std::string& value) {
  setenv(variable, value.c_str(), 0);
}

/// Variables, unlike options, mean nothing to another MPI's launcher.
void configure_open_mpi() {
  set_unless_set("OMPI_ALLOW_RUN_AS_ROOT", "1");
  set_unless_set("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  set_unless_set("OMPI_MCA_rmaps_base_oversubscribe", "1");
  // The runtime shares out a node's cores itself.
  set_unless_set("OMPI_MCA_hwloc_base_binding_policy", "none");
  // Open MPI 5 has other names for the last two. By core, it would overfill the first node.
  set_unless_set("PRTE_MCA_rmaps_default_mapping_policy", "slot:oversubscribe");
  set_unless_set("PRTE_MCA_hwloc_default_binding_policy", "none");
  // The job has printed its one error, and the launcher's banners would bury it.
  set_unless_set("OMPI_MCA_orte_execute_quiet", "1");
  // Otherwise mpirun opens the OpenCL drivers, and PoCL's LLVM takes over its handler of SIGUSR1.
  set_unless_set("HWLOC_COMPONENTS", "-opencl");
  leave_out_hwloc_plugins();
}

/// A rank's standard error is a pipe to the launcher, so it cannot see the terminal.
void pass_on_terminal_width() {
  constexpr int usual_width = 80;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return;
  set_unless_set("DCL_TERMINAL_COLUMNS",
                 std::to_string(size.ws_col > 0 ? size.ws_col : usual_width));
}

bool saves_checkpoints(const command_line& options) {
  return std::ranges::any_of(options, [](const std::string& word) {
    return word == "--checkpoint" || word.starts_with("--checkpoint=");
  });
}

} // namespace

void prepare_to_launch(const command_line& options) {
  if (saves_checkpoints(options)) hold_stop_signals();
}

command_line launcher_line(int ranks, const command_line& job) {
  command_line command{find_tool("MPI launcher", "DCL_MPIEXEC", recorded_tool("launcher")), "-n",
                       std::to_string(ranks)};
  configure_open_mpi();
  pass_on_terminal_width();
  const std::string unbuffering = recorded_tool("unbuffering");
  if (!unbuffering.empty() && isatty(STDERR_FILENO) != 0 && command[0] == recorded_tool("launcher"))
    command.push_back(unbuffering);
  command.insert(command.end(), job.begin(), job.end());
  return command;
}

bool prepare_lone_rank(const std::string& folder) {
  // In a batch system's allocation, an MPI may count on that system's process manager.
  if (first_variable_of({"DCL_MPIEXEC", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_URI"}))
    return false;
  // Open MPI 4 would start a daemon. With none, it gives all such ranks' files one name.
  set_unless_set("OMPI_MCA_ess_singleton_isolated", "1");
  setenv("OMPI_MCA_orte_tmpdir_base", folder.c_str(), 1);
  return true;
}

int launch_ranks(int ranks, const command_line& job) {
  const command_line command = launcher_line(ranks, job);
  const bool can_save = saves_checkpoints(job);
  // Ranks that mpirun has to end must give up the checkpoint folder at once, for the next run.
  if (can_save) set_unless_set("OMPI_MCA_odls_base_sigkill_timeout", "0");
  return supervise(command, job.front(), can_save);
}

bool is_hydra() { return recorded_tool("mpi") == "MPICH"; }

int as_a_shells_code(int launchers_code) {
  // Hydra exits with a rank's status as waitpid gave it. No job has such a code of its own.
  const bool is_signal =
      is_hydra() && launchers_code > exit_code::bad_input && launchers_code < NSIG;
  return is_signal ? shell_code_of_signals + launchers_code : launchers_code;
}

} // namespace dcl::launch
