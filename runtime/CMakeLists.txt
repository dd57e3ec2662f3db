find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context mpi serialization)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.36)
include(${PROJECT_SOURCE_DIR}/cmake/find_hdf5.cmake)

# The planner links no MPI, OpenCL or HDF5, and so cannot come to depend on them.
dcl_add_library(dcl_planner
  regions/blocks.cpp regions/region.cpp regions/region_builder.cpp regions/set_operations.cpp
  regions/shape.cpp regions/slant.cpp regions/slant_operations.cpp
  meta/cell.cpp meta/evaluator.cpp meta/expr.cpp meta/factor_elements.cpp meta/factor_walk.cpp
  meta/factors.cpp meta/footprint.cpp meta/limited_values.cpp
  meta/range_arithmetic.cpp meta/ranges.cpp meta/recording.cpp
  meta/box_access.cpp meta/index_bounds.cpp meta/sure_function.cpp
  planner/aprons.cpp planner/grid_choice.cpp planner/halo_tuner.cpp planner/patterns.cpp
  planner/compact_parts.cpp planner/held_layout.cpp planner/storage_sizing.cpp planner/tiling.cpp
  planner/access_set.cpp planner/capacity.cpp planner/cut.cpp planner/cut_choice.cpp
  planner/distribution.cpp planner/following.cpp planner/holdings.cpp planner/launch_planning.cpp
  planner/memory.cpp planner/overlap.cpp planner/planner.cpp planner/step_writer.cpp
  planner/sure_launch.cpp planner/transfers.cpp planner/uses.cpp
  warps/lock_step.cpp warps/low_bits.cpp warps/warp_trial.cpp
  history/history.cpp dispatch/costs.cpp dispatch/dispatcher.cpp
  balance/balancer.cpp balance/cost_profile.cpp balance/redeal.cpp trace/phases.cpp
  energy/fit.cpp energy/power_json.cpp energy/power_model.cpp energy/power_samples.cpp
  energy/terms.cpp)
target_link_libraries(dcl_planner PUBLIC dcl_core PRIVATE Boost::headers)

dcl_add_library(dcl_runtime
  trace/chrome_trace.cpp trace/recorder.cpp devices/device_trace.cpp network/clocks.cpp
  devices/cores.cpp devices/device.cpp devices/device_buffer.cpp devices/device_info.cpp
  devices/device_kernel.cpp devices/driver_settings.cpp devices/host_pages.cpp
  devices/launch_timer.cpp devices/row_groups.cpp devices/sharing.cpp
  devices/summariser.cpp devices/summary.cpp devices/transit.cpp
  devices/form_rules.cpp devices/kernel_set.cpp devices/load_meter.cpp
  devices/cgroup.cpp devices/kernel_stacks.cpp devices/launch_log.cpp devices/rocm.cpp
  network/finalise.cpp network/lone_tasks.cpp network/roll_call.cpp trace/whereabouts.cpp
  history/database.cpp history/history_file.cpp
  tune/search.cpp tune/trial_launch.cpp tune/tuner.cpp
  session/dispatching.cpp session/shared_history.cpp session/checked_session.cpp session/job_meter.cpp
  sensors/energy_meter.cpp sensors/find_sensor.cpp sensors/nvml.cpp sensors/sensor.cpp
  sensors/steady_power.cpp
  count/count_launch.cpp count/launch_counter.cpp count/power_sampler.cpp count/read_record.cpp
  count/step_counts.cpp count/traces.cpp
  network/agreement.cpp network/failure_channel.cpp network/network.cpp
  network/collectives.cpp network/mpi_errors.cpp network/mpi_types.cpp
  executor/agreed_settings.cpp executor/halo_meter.cpp executor/launching.cpp
  executor/message_layout.cpp executor/tiled_run.cpp
  storage/boxes.cpp storage/hdf5.cpp storage/output.cpp storage/output_file.cpp
  storage/plain_file.cpp storage/staged_file.cpp storage/xdmf.cpp
  storage/job_lock.cpp storage/output_target.cpp storage/unfinished_files.cpp
  executor/executor.cpp executor/merging.cpp executor/roster.cpp executor/transfer.cpp
  executor/readings.cpp executor/specialiser.cpp executor/worker.cpp devices/wrapped_kernel.cpp
  pieces/piece_line.cpp pieces/slice_feeder.cpp pieces/snapshots.cpp pieces/throughput_sampler.cpp
  pieces/strip_sampler.cpp pieces/watched_launch.cpp
  session/background.cpp session/background_line.cpp session/background_session.cpp
  session/background_turns.cpp session/balancing.cpp session/host_session.cpp
  session/pipeline_values.cpp session/steering.cpp
  verify/checking_program.cpp verify/checking_source.cpp verify/cover_code.cpp verify/declared.cpp
  verify/findings.cpp verify/launch_check.cpp verify/likeness.cpp verify/reductions.cpp
  verify/rehearsal.cpp verify/shadows.cpp verify/value_code.cpp verify/verifier.cpp
  checkpoint/checkpoint_file.cpp checkpoint/checksum.cpp checkpoint/folder.cpp
  checkpoint/identity.cpp checkpoint/resumption.cpp checkpoint/snapshot.cpp
  checkpoint/final_copy.cpp checkpoint/lost_frames.cpp checkpoint/value_file.cpp
  checkpoint/job_ending.cpp checkpoint/writer.cpp
  session/checkpoints.cpp session/declarations.cpp session/plan_state.cpp
  session/copier.cpp session/fills.cpp session/job.cpp session/launcher.cpp session/letters.cpp
  session/memory_advice.cpp session/parameters.cpp session/pipeline.cpp session/session.cpp
  session/live_session.cpp session/slicing.cpp
  forecast/clauses.cpp forecast/dry_run.cpp forecast/dry_runner.cpp forecast/forecast.cpp
  forecast/guesses.cpp forecast/kernel_costs.cpp forecast/known_values.cpp forecast/ledger.cpp
  forecast/machine.cpp forecast/placement.cpp forecast/prices.cpp forecast/scaling.cpp
  forecast/energy_forecast.cpp forecast/step_accounts.cpp forecast/trial.cpp)
target_compile_definitions(dcl_runtime PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(dcl_runtime PUBLIC dcl_planner
  PRIVATE Boost::context Boost::mpi Boost::serialization MPI::MPI_C HDF5::HDF5 OpenCL::OpenCL PkgConfig::hwloc
    PkgConfig::sqlite Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})

add_subdirectory(inputs)
