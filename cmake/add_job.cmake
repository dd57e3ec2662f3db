# dcl_add_job(NAME SPEC [SET name=value...])
#
# Adds the executable target NAME, built from a spec. It is rebuilt when the spec, its kernels or
# anything that they include changes. Each setting becomes its parameter's default.
function(dcl_add_job name spec)
  dcl_write_plan(plan ${name} "${spec}" "" ${ARGN})
  add_executable(${name} "${plan}")
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_link_libraries(${name} PRIVATE dcl::program)
endfunction()

# dcl_add_plan(NAME SPEC [SET name=value...])
#
# The same for a host program: adds the library target NAME, with `dcl::compiled_plan NAME()`.
function(dcl_add_plan name spec)
  dcl_write_plan(plan ${name} "${spec}" "--name=${name}" ${ARGN})
  add_library(${name} STATIC "${plan}")
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_link_libraries(${name} PUBLIC dcl::program)
endfunction()

function(dcl_write_plan result name spec options)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "" "SET")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "dcl: ${name} has unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  list(TRANSFORM arg_SET PREPEND "--set=")
  cmake_path(ABSOLUTE_PATH spec NORMALIZE)
  set(plan "${CMAKE_CURRENT_BINARY_DIR}/${name}_plan.cpp")

  add_custom_command(OUTPUT "${plan}"
    COMMAND dcl::dcl compile "${spec}" -o "${plan}" --depfile "${plan}.d" ${options} ${arg_SET}
    DEPENDS dcl::dcl "${spec}"
    DEPFILE "${plan}.d"
    COMMENT "Compiling the plan of ${name}"
    VERBATIM)
  # A spec's arithmetic must round alike wherever it is evaluated.
  set_source_files_properties("${plan}" PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
  set(${result} "${plan}" PARENT_SCOPE)
endfunction()
