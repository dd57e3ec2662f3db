# find_package(dcl) gives dcl_add_job, dcl_add_plan, the command dcl::dcl and the library dcl::program.
#
# It does not search for MPI, HDF5 or Boost: a job must link the very ones that dcl was built with.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(dcl_FOUND FALSE)
  set(dcl_NOT_FOUND_MESSAGE "dcl needs CMake 3.22 or newer")
  return()
endif()
cmake_policy(VERSION 3.22)

function(dcl_import_targets)
  get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." REALPATH)
  file(STRINGS "${prefix}/lib/dcl/link_line.txt" link_line ENCODING UTF-8)
  list(TRANSFORM link_line PREPEND "${prefix}/lib/dcl/" REGEX "^libdcl_")

  add_executable(dcl::dcl IMPORTED)
  set_target_properties(dcl::dcl PROPERTIES IMPORTED_LOCATION "${prefix}/bin/dcl")
  add_library(dcl::program INTERFACE IMPORTED)
  set_target_properties(dcl::program PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
    INTERFACE_LINK_LIBRARIES "${link_line}")
endfunction()

if(NOT TARGET dcl::dcl)
  dcl_import_targets()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/add_job.cmake")
