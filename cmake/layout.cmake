# The build tree has the layout of an installation, so the dcl command finds its parts in the same
# way in both:
#
#   bin/dcl        the command
#   include/dcl/   the headers of a plan
#   lib/dcl/       the archives that a plan links, and link_line.txt
#   libexec/dcl/   dcl-devices

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
set_target_properties(dcl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_target_properties(dcl_devices PROPERTIES
  OUTPUT_NAME dcl-devices RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/dcl)

# Only CMake knows the whole link line of a plan, with the site's flags and run paths. So it links
# an empty program as it would a plan, through a script that keeps the line.
file(CONFIGURE OUTPUT empty_program.cpp CONTENT "int main() {}\n")
add_executable(dcl_link_line ${PROJECT_BINARY_DIR}/empty_program.cpp)
target_link_libraries(dcl_link_line PRIVATE dcl_program)
set_target_properties(dcl_link_line PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/CMakeFiles
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/record_link_line.sh
  CXX_LINKER_LAUNCHER "sh;${CMAKE_CURRENT_LIST_DIR}/record_link_line.sh;${PROJECT_BINARY_DIR}/lib/dcl")

add_dependencies(dcl dcl_devices dcl_link_line)

# What find_package(dcl) gives, for a project that uses FetchContent instead.
add_executable(dcl::dcl ALIAS dcl)
add_library(dcl::program ALIAS dcl_program)
include(${CMAKE_CURRENT_LIST_DIR}/add_job.cmake)
