# Every folder with a plain.cpp gives build/examples/NAME_plain, with its kernels beside it.

include(${PROJECT_SOURCE_DIR}/cmake/find_hdf5.cmake)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenCL REQUIRED)

dcl_add_library(plain_support support/adder.cpp support/device.cpp support/files.cpp support/host.cpp)
# The programs are serial, but a parallel HDF5's header includes MPI's.
target_link_libraries(plain_support PRIVATE HDF5::HDF5 MPI::MPI_C OpenCL::OpenCL)
target_compile_definitions(plain_support PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

file(GLOB programs CONFIGURE_DEPENDS */plain.cpp)
foreach(program IN LISTS programs)
  cmake_path(GET program PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  dcl_add_executable(${name}_plain ${program})
  target_link_libraries(${name}_plain PRIVATE plain_support)
  configure_file(${folder}/${name}.cl ${name}.cl COPYONLY)
endforeach()
