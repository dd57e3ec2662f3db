find_package(CLI11 2.1 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# Only for the launcher's path and the headers' folders: the command links neither MPI nor OpenCL.
find_package(MPI REQUIRED COMPONENTS C)

dcl_add_executable(dcl
  batch_script.cpp batch_tasks.cpp cache.cpp commands.cpp files.cpp launcher.cpp local_ranks.cpp
  processes.cpp slurm_log.cpp slurm_options.cpp submission.cpp submit.cpp supervisor.cpp
  toolchain.cpp doctor_command.cpp report_command.cpp output_relay.cpp banner_filter.cpp
  exec/compile_service.cpp exec/exec_command.cpp exec/host_process.cpp exec/recorded_function.cpp)
dcl_add_sources(dcl UNOPTIMISED main.cpp)
target_link_libraries(dcl PRIVATE
  dcl_page dcl_stages dcl_planner dcl_protocol dcl_core CLI11::CLI11 PkgConfig::xxhash
  Threads::Threads)

set(DCL_JOB_COMPILER "${CMAKE_CXX_COMPILER}" CACHE STRING "The C++ compiler that builds jobs")
list(JOIN MPI_C_INCLUDE_DIRS ":" mpi_headers)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/share/dcl/tools.txt @ONLY CONTENT
  "compiler @DCL_JOB_COMPILER@
launcher @MPIEXEC_EXECUTABLE@
unbuffering @dcl_unbuffering_option@
mpi @dcl_mpi_family@
mpi-headers @mpi_headers@
")
target_compile_definitions(dcl PRIVATE "DCL_VERSION=\"${PROJECT_VERSION}\"")
