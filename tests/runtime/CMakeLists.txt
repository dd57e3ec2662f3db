dcl_add_tests(planner_tests
  SOURCES balance_test.cpp dispatcher_test.cpp footprint_test.cpp halo_test.cpp planner_test.cpp
    power_model_test.cpp region_test.cpp storage_test.cpp
  LIBRARIES dcl_planner)
find_package(OpenCL REQUIRED)
dcl_add_tests(runtime_tests SOURCES cover_test.cpp devices_test.cpp sensor_test.cpp wrapper_test.cpp
  LIBRARIES dcl_runtime OpenCL::OpenCL)
