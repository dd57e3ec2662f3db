find_package(OpenCL REQUIRED)

dcl_add_executable(dcl_probe_writer probe_writer/main.cpp probe_writer/recipes.cpp)
target_link_libraries(dcl_probe_writer PRIVATE dcl_compiler)
add_custom_command(OUTPUT built_probes.cpp COMMAND dcl_probe_writer built_probes.cpp
  DEPENDS dcl_probe_writer VERBATIM)

dcl_add_executable(dcl_calibrate device_probes.cpp host_probes.cpp link_probes.cpp main.cpp
  peer_probes.cpp power_probes.cpp)
dcl_add_sources(dcl_calibrate UNOPTIMISED ${CMAKE_CURRENT_BINARY_DIR}/built_probes.cpp)
target_link_libraries(dcl_calibrate PRIVATE dcl_runtime OpenCL::OpenCL)
