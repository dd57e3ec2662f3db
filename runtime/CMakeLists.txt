find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context mpi serialization)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.36)
include(${PROJECT_SOURCE_DIR}/cmake/find_hdf5.cmake)

# dcl_sources_in(VARIABLE FOLDER...) lists the C++ files of those folders.
function(dcl_sources_in variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# These link no MPI, OpenCL or HDF5, and so cannot come to depend on them.
dcl_sources_in(pure planning/* models/* platform/trace)
dcl_add_library(dcl_planner ${pure})
target_link_libraries(dcl_planner PUBLIC dcl_core PRIVATE Boost::headers)

dcl_sources_in(others
  platform/node platform/backend platform/opencl platform/cuda_driver platform/comm platform/sensors
  execution/* files/io files/output files/checkpoint files/history_file run/* studies/*)
dcl_add_library(dcl_runtime ${others})
target_compile_definitions(dcl_runtime PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(dcl_runtime PUBLIC dcl_planner
  PRIVATE Boost::context Boost::mpi Boost::serialization MPI::MPI_C HDF5::HDF5 OpenCL::OpenCL PkgConfig::hwloc
    PkgConfig::sqlite Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})

add_subdirectory(files/inputs)
