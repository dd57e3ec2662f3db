find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

dcl_add_executable(heat_by_hand heat/by_hand.cpp heat/slab.cpp)
target_link_libraries(heat_by_hand PRIVATE MPI::MPI_C OpenCL::OpenCL PkgConfig::hwloc)
target_compile_definitions(heat_by_hand PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

include(${PROJECT_SOURCE_DIR}/cmake/find_hdf5.cmake)
dcl_add_executable(blocking_write checkpoint/blocking_write.cpp)
target_link_libraries(blocking_write PRIVATE HDF5::HDF5 MPI::MPI_C OpenCL::OpenCL)
target_compile_definitions(blocking_write PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

dcl_add_executable(planning_bench planning/planning.cpp)
target_link_libraries(planning_bench PRIVATE dcl_planner)

add_library(start_together MODULE examples/start_together.cpp)
target_link_libraries(start_together PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})

dcl_add_executable(link_relay link/relay.cpp)
dcl_add_executable(link_ping_pong link/ping_pong.cpp)
target_link_libraries(link_ping_pong PRIVATE MPI::MPI_C)
target_compile_definitions(link_ping_pong PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
