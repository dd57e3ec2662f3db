// What mpirun or srun tells a process, before MPI has started.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <initializer_list>
#include <optional>

namespace dcl {

inline std::optional<int> first_variable_of(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return std::atoi(value);
  }
  return std::nullopt;
}

inline std::optional<int> rank_for_mpi() {
  return first_variable_of({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
}

/// Whether a launcher has started this process so that MPI will find the others.
inline bool is_rank_of_a_launcher() { return rank_for_mpi().has_value(); }

inline int rank_by_environment() {
  return rank_for_mpi().value_or(first_variable_of({"SLURM_PROCID"}).value_or(0));
}

/// Empty outside a launcher, which a batch script's own commands are.
inline std::optional<int> ranks_by_environment() {
  return first_variable_of({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

/// Hydra and mpirun start their own daemons with srun, whose variables their ranks inherit.
inline bool is_started_by_mpirun() {
  return first_variable_of({"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS"}).has_value();
}

/// A command that is typed into the shell of `srun --pty bash` inherits the step's variables.
inline bool is_typed_in_a_step() {
  return first_variable_of({"SLURM_PTY_PORT"}) && !is_started_by_mpirun() &&
         first_variable_of({"SLURM_TASK_PID"}) != getpid();
}

} // namespace dcl
