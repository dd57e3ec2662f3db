# The objects go into dcl_runtime. They are a target of their own so that only they see the headers
# of the formats' libraries.
add_library(dcl_inputs OBJECT)
set(sources
  array_file.cpp dataset.cpp dataset_slice.cpp fitting.cpp formats.cpp hdf5_file.cpp
  hdf5_filters.cpp hdf5_links.cpp inputs.cpp item_types.cpp linear_dataset.cpp loaded_source.cpp
  npy_dataset.cpp optional_library.cpp packing.cpp stamped_file.cpp table_cells.cpp table_file.cpp
  table_head.cpp table_lines.cpp table_survey.cpp)
target_include_directories(dcl_inputs SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
target_compile_definitions(dcl_inputs PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(dcl_inputs PRIVATE dcl_planner HDF5::HDF5 MPI::MPI_C ZLIB::ZLIB)
target_sources(dcl_runtime PRIVATE $<TARGET_OBJECTS:dcl_inputs>)

# dcl_read_through(NAME HEADER [SOURCE...])
#
# If libNAME and its header are found, adds the sources and defines DCL_<NAME>_LIBRARY as the name
# to give dlopen. A job links none of these libraries.
function(dcl_read_through name header)
  string(TOUPPER ${name} upper)
  option(DCL_WITH_${upper} "Read inputs through lib${name}, if it is found" ON)
  find_path(DCL_${upper}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name})
  find_library(DCL_${upper}_FILE ${CMAKE_SHARED_LIBRARY_PREFIX}${name}${CMAKE_SHARED_LIBRARY_SUFFIX})
  if(NOT (DCL_WITH_${upper} AND DCL_${upper}_INCLUDE_DIR AND DCL_${upper}_FILE))
    message(NOTICE "dcl is built without lib${name}, and will refuse the inputs that need it")
    return()
  endif()
  # The name with the ABI's version, since compute nodes may lack the development package.
  set(loaded "${DCL_${upper}_FILE}")
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p "${loaded}" OUTPUT_VARIABLE headers)
  if(headers MATCHES "SONAME +([^\n]+)")
    cmake_path(GET loaded PARENT_PATH folder)
    set(loaded ${CMAKE_MATCH_1})
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      set(loaded "${folder}/${loaded}")
    endif()
  endif()
  target_compile_definitions(dcl_inputs PRIVATE "DCL_${upper}_LIBRARY=\"${loaded}\"")
  target_include_directories(dcl_inputs SYSTEM PRIVATE "${DCL_${upper}_INCLUDE_DIR}")
  set(sources ${sources} ${ARGN} PARENT_SCOPE)
endfunction()

dcl_read_through(lzf lzf.h)
dcl_read_through(matio matio.h mat_elements.cpp mat_file.cpp)
dcl_read_through(netcdf netcdf.h netcdf_file.cpp netcdf_size.cpp)
dcl_read_through(zip zip.h npz_file.cpp)
dcl_configure_target(dcl_inputs ${sources})
