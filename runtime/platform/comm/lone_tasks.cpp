#include "runtime/platform/comm/lone_tasks.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include "core/errors.hpp"
#include "core/launcher_variables.hpp"
#include "runtime/platform/comm/mpi_errors.hpp"

namespace dcl::comm {
namespace {

/// Its name, and Slurm's plugins for it, the likelier first.
#if defined OPEN_MPI
constexpr std::array own_mpi{"Open MPI", "pmix", "pmi2"};
#elif defined CRAY_MPICH_VERSION
constexpr std::array own_mpi{"Cray MPICH", "cray_shasta", "pmi2"};
#elif defined I_MPI_VERSION
constexpr std::array own_mpi{"Intel MPI", "pmi2", "pmix"};
#else
constexpr std::array own_mpi{"MPICH", "pmi2", "pmix"};
#endif

bool is_started_by_srun() {
  return first_variable_of({"SLURM_STEP_NUM_TASKS"}) && !is_started_by_mpirun();
}

} // namespace

std::string launcher_advice() {
  const auto [name, likelier, other] = own_mpi;
  if (!is_started_by_srun())
    return fmt::format("Use the mpirun of the {} that dcl was built with.", name);
  const char* tried = std::getenv("SLURM_MPI_TYPE");
  const bool has_tried = tried != nullptr && std::string_view(tried).starts_with(likelier);
  return fmt::format(
      "dcl was built with {0}, so try `srun --mpi={1}`, or set SLURM_MPI_TYPE={1} before you "
      "submit. `srun --mpi=list` shows the choices.",
      name, has_tried ? other : likelier);
}

void refuse_lone_task() {
  int ranks = 0;
  check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &ranks), "starting");
  const int tasks = ranks_by_environment().value_or(1);
  if (ranks > 1 || tasks <= 1 || is_typed_in_a_step()) return;
  throw input_error(
      fmt::format("the launcher has started {} tasks, and MPI takes each for rank 0 of 1\n{}\n"
                  "If they are meant as separate jobs, start each with `mpirun -n 1`.",
                  tasks, launcher_advice()));
}

} // namespace dcl::comm
