find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

dcl_add_library(baseline_support support/baseline.cpp)
target_link_libraries(baseline_support PUBLIC MPI::MPI_C OpenCL::OpenCL PRIVATE PkgConfig::hwloc)
target_compile_definitions(baseline_support PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# add_baseline(NAME FILE [LIBRARY...])
function(add_baseline name file)
  dcl_add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE baseline_support ${ARGN})
endfunction()

add_baseline(heat_by_hand heat/by_hand.cpp)
add_baseline(heat_host_rank heat/host_rank.cpp)
add_baseline(nbody_by_hand nbody/by_hand.cpp)
add_baseline(transpose_by_hand transpose/by_hand.cpp)

# Without its library, a program is neither built nor given to clang-tidy.
pkg_check_modules(starpu QUIET IMPORTED_TARGET starpumpi-1.3)
if(starpu_FOUND)
  add_baseline(heat_starpu heat/starpu.cpp PkgConfig::starpu)
endif()
pkg_check_modules(petsc QUIET IMPORTED_TARGET petsc)
if(petsc_FOUND)
  add_baseline(cg_petsc cg/petsc.cpp PkgConfig::petsc)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/find_hdf5.cmake)
dcl_add_executable(blocking_write checkpoint/blocking_write.cpp)
target_link_libraries(blocking_write PRIVATE HDF5::HDF5 MPI::MPI_C OpenCL::OpenCL)
target_compile_definitions(blocking_write PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

dcl_add_executable(planning_bench planning/planning.cpp)
target_link_libraries(planning_bench PRIVATE dcl_planner)

dcl_add_executable(power_study energy/clustering.cpp energy/study.cpp)
target_link_libraries(power_study PRIVATE dcl_planner)

add_library(start_together MODULE examples/start_together.cpp)
target_link_libraries(start_together PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})

dcl_add_executable(link_relay link/relay.cpp)
dcl_add_executable(link_ping_pong link/ping_pong.cpp)
target_link_libraries(link_ping_pong PRIVATE MPI::MPI_C)
target_compile_definitions(link_ping_pong PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# add_host_program(NAME PLAN SPEC)
function(add_host_program name plan spec)
  dcl_add_plan(${plan} ${spec})
  dcl_add_executable(${name} suite/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${plan} MPI::MPI_C)
  target_compile_definitions(${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endfunction()

add_host_program(fir fir_plan suite/fir.dcl)
add_host_program(paced particles_plan suite/particles.dcl)
