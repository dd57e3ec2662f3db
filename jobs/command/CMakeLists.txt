find_package(CLI11 2.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# Only for the launcher's path and the headers' folders: the command links neither MPI nor OpenCL.
find_package(MPI REQUIRED COMPONENTS C)

dcl_add_executable(dcl
  batch_script.cpp batch_tasks.cpp cache.cpp commands.cpp files.cpp launcher.cpp local_ranks.cpp
  main.cpp processes.cpp slurm_log.cpp slurm_options.cpp submission.cpp submit.cpp supervisor.cpp
  toolchain.cpp report_command.cpp
  exec/compile_service.cpp exec/exec_command.cpp exec/host_process.cpp exec/recorded_function.cpp)
target_link_libraries(dcl PRIVATE
  dcl_page dcl_stages dcl_planner dcl_protocol dcl_core CLI11::CLI11 PkgConfig::xxhash)

set_source_files_properties(launcher.cpp PROPERTIES
  COMPILE_DEFINITIONS "DCL_DEFAULT_MPIEXEC=\"${MPIEXEC_EXECUTABLE}\"")
list(JOIN MPI_C_INCLUDE_DIRS ":" mpi_headers)
set_source_files_properties(toolchain.cpp PROPERTIES
  COMPILE_DEFINITIONS "DCL_DEFAULT_CXX=\"${CMAKE_CXX_COMPILER}\";DCL_MPI_HEADERS=\"${mpi_headers}\"")
# Optimising CLI11 doubles the time to compile it, and saves none that a user would notice.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "DCL_VERSION=\"${PROJECT_VERSION}\"" COMPILE_OPTIONS -O0)
