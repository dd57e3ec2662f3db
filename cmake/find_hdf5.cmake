# Gives the target HDF5::HDF5: the parallel C library.

set(HDF5_PREFER_PARALLEL ON)
# QUIET makes CMake go on after its trial compilation with h5pcc has failed, as that does in any
# folder with a space in its path.
find_package(HDF5 QUIET REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Set HDF5_ROOT to a parallel one.")
endif()
