# dcl_add_job(NAME SPEC [SET name=value...])
#
# Adds the executable target NAME, built from a spec. It is rebuilt when the spec, its kernels or
# anything that they include changes. Each setting becomes its parameter's default.
function(dcl_add_job name spec)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SET")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "dcl_add_job(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  list(TRANSFORM arg_SET PREPEND "--set=")
  cmake_path(ABSOLUTE_PATH spec NORMALIZE)
  set(plan "${CMAKE_CURRENT_BINARY_DIR}/${name}_plan.cpp")

  add_custom_command(OUTPUT "${plan}"
    COMMAND dcl::dcl compile "${spec}" -o "${plan}" --depfile "${plan}.d" ${arg_SET}
    DEPENDS dcl::dcl "${spec}"
    DEPFILE "${plan}.d"
    COMMENT "Compiling the plan of ${name}"
    VERBATIM)
  add_executable(${name} "${plan}")
  target_compile_features(${name} PRIVATE cxx_std_20)
  # A spec's arithmetic must round alike wherever it is evaluated.
  target_compile_options(${name} PRIVATE -ffp-contract=off)
  target_link_libraries(${name} PRIVATE dcl::program)
endfunction()
