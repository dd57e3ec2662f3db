# How every library and program of dcl itself is compiled.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# dcl_add_sources(TARGET [UNOPTIMISED] FILE...)
#
# Most of a small file's compile time goes on its headers. So the files of one call that share a
# folder are compiled as one unit, and their private names must differ. UNOPTIMISED is for code
# whose libraries' templates take long to optimise, and which runs only briefly.
function(dcl_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "UNOPTIMISED" "" "")
  set(units)
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${file}" is_generated)
    if(is_generated OR NOT DCL_UNITY_BUILD)
      list(APPEND units "${file}")
      continue()
    endif()
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET file PARENT_PATH folder)
    if(NOT DEFINED first_in_${folder})
      set(first_in_${folder} ${file})
      list(APPEND folders ${folder})
    endif()
    string(APPEND text_of_${folder} "#include \"${file}\"\n")
  endforeach()
  foreach(folder IN LISTS folders)
    string(REPLACE "/" "-" name ${first_in_${folder}})
    set(unit "${CMAKE_CURRENT_BINARY_DIR}/unity-${name}")
    file(CONFIGURE OUTPUT "${unit}" CONTENT "${text_of_${folder}}")
    list(APPEND units "${unit}")
  endforeach()
  target_sources(${target} PRIVATE ${units})
  if(arg_UNOPTIMISED)
    set_property(SOURCE ${units} APPEND PROPERTY COMPILE_OPTIONS -O0)
  endif()
endfunction()

function(dcl_configure_target target)
  dcl_add_sources(${target} ${ARGN})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR})
  # A spec's arithmetic must round alike wherever it is evaluated.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -ffp-contract=off
    $<$<BOOL:${DCL_WARNINGS_AS_ERRORS}>:-Werror>)
  # GCC takes a file that a unit includes for a header, whose types others might see.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# dcl_add_library(TARGET [UNOPTIMISED] FILE...)
function(dcl_add_library target)
  add_library(${target} STATIC)
  dcl_configure_target(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

# dcl_add_executable(TARGET [UNOPTIMISED] FILE...)
function(dcl_add_executable target)
  add_executable(${target})
  dcl_configure_target(${target} ${ARGN})
endfunction()
