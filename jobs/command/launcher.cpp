#include "jobs/command/launcher.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

namespace dcl {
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
  // The job has printed its one error, and the launcher's banners would bury it.
  set_unless_set("OMPI_MCA_orte_execute_quiet", "1");
}

/// A rank's standard error is a pipe to the launcher, so it cannot see the terminal.
void pass_on_terminal_width() {
  constexpr int usual_width = 80;
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return;
  set_unless_set("DCL_TERMINAL_COLUMNS",
                 std::to_string(size.ws_col > 0 ? size.ws_col : usual_width));
}

} // namespace

void launch_ranks(int ranks, const command_line& job) {
  command_line command{find_tool("MPI launcher", "DCL_MPIEXEC", DCL_DEFAULT_MPIEXEC), "-n",
                       std::to_string(ranks)};
  command.insert(command.end(), job.begin(), job.end());
  configure_open_mpi();
  pass_on_terminal_width();
  become(command);
}

} // namespace dcl
