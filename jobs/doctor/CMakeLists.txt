find_package(MPI REQUIRED COMPONENTS C)
include(${PROJECT_SOURCE_DIR}/cmake/find_hdf5.cmake)

dcl_add_executable(dcl_doctor allocation.cpp main.cpp node.cpp)
target_compile_definitions(dcl_doctor PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(dcl_doctor PRIVATE dcl_runtime MPI::MPI_C HDF5::HDF5)
