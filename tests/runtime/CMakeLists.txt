dcl_add_tests(planner_tests
  SOURCES balance_test.cpp dispatcher_test.cpp footprint_test.cpp halo_test.cpp planner_test.cpp
    power_model_test.cpp region_test.cpp storage_test.cpp
  LIBRARIES dcl_planner)
dcl_add_tests(runtime_tests
  SOURCES cover_test.cpp cuda_text_test.cpp devices_test.cpp placement_test.cpp sensor_test.cpp
    wrapper_test.cpp
  LIBRARIES dcl_runtime)

# The fake cluster is a library, since tests are not optimised and it runs thousands of jobs.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
dcl_add_library(dcl_fake_cluster
  fake/fake_device.cpp fake/fake_transport.cpp fake/random_job.cpp fake/random_kernels.cpp
  fake/scheduler.cpp)
target_link_libraries(dcl_fake_cluster PUBLIC dcl_runtime Boost::context)
dcl_add_tests(executor_tests SOURCES executor_test.cpp LIBRARIES dcl_fake_cluster)
add_test(NAME executor_soak COMMAND executor_tests [.exhaustive] CONFIGURATIONS All)
