find_package(OpenCL REQUIRED)

dcl_add_executable(dcl_calibrate device_probes.cpp host_probes.cpp link_probes.cpp main.cpp)
target_link_libraries(dcl_calibrate PRIVATE dcl_runtime OpenCL::OpenCL)
