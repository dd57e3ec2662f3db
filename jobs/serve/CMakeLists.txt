find_package(OpenCL REQUIRED)

dcl_add_executable(dcl_serve
  byte_buffer.cpp byte_sources.cpp doorbell.cpp main.cpp node_copies.cpp one_device.cpp
  request_feed.cpp served_kernel.cpp request_server.cpp views.cpp)
target_link_libraries(dcl_serve PRIVATE dcl_program dcl_protocol OpenCL::OpenCL)
target_compile_definitions(dcl_serve PRIVATE "DCL_VERSION=\"${PROJECT_VERSION}\"")
