# Sets dcl_mpi_family to the kind of MPI that dcl is built with, and dcl_slurm_plugin to the value of
# srun's --mpi that it usually needs. Intel MPI and MVAPICH count as MPICH.

find_package(MPI REQUIRED COMPONENTS C)
include(CheckCSourceCompiles)
include(CheckSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_symbol_exists(OPEN_MPI mpi.h DCL_HAS_OPEN_MPI)
check_symbol_exists(CRAY_MPICH_VERSION mpi.h DCL_HAS_CRAY_MPICH)
check_c_source_compiles("#include <mpi.h>\nint main(void) { typedef int a[2 * OMPI_MAJOR_VERSION - 9]; }"
  DCL_HAS_OPEN_MPI_5)
cmake_pop_check_state()

# Without it, the launcher holds a progress bar back until its line ends.
if(DCL_HAS_OPEN_MPI_5)
  set(dcl_unbuffering_option --output=:raw)
endif()

if(DCL_HAS_OPEN_MPI)
  set(dcl_mpi_family "Open MPI")
  set(dcl_slurm_plugin pmix)
elseif(DCL_HAS_CRAY_MPICH)
  set(dcl_mpi_family "Cray MPICH")
  set(dcl_slurm_plugin cray_shasta)
else()
  set(dcl_mpi_family MPICH)
  set(dcl_slurm_plugin pmi2)
endif()
