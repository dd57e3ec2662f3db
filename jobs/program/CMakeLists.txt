find_package(CLI11 2.1 REQUIRED)

dcl_add_library(dcl_program
  allocation.cpp console.cpp run_job.cpp signals.cpp trace.cpp program.cpp run_hosted.cpp
  crashes.cpp witness.cpp energy_report.cpp gathered_figures.cpp trial_runs.cpp variables.cpp
  forecast_job.cpp forecast_json.cpp forecast_text.cpp launch_graph.cpp)
dcl_add_sources(dcl_program UNOPTIMISED options.cpp report.cpp schedule_report.cpp)
target_link_libraries(dcl_program PUBLIC dcl_runtime
  PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)

dcl_add_executable(dcl_devices list_devices.cpp)
target_link_libraries(dcl_devices PRIVATE dcl_runtime)
