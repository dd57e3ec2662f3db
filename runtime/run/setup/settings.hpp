// The settings of one run, from its job options and its environment.
#pragma once

#include <chrono>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "runtime/execution/executor/agreed_settings.hpp"
#include "runtime/files/inputs/input_options.hpp"
#include "runtime/models/energy/power_model.hpp"
#include "runtime/platform/comm/stall_limits.hpp"

namespace dcl::setup {

struct checkpoint_settings {
  /// Empty for a job with no checkpoints.
  std::string folder;
  /// In seconds. The limit counts from `started`.
  double interval = 600;
  double time_limit = HUGE_VAL;
  std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  /// The host memory for a rank's copy of its buffers. If it is not given, the ranks of a node
  /// share `most_bytes_of_node`.
  std::optional<int64_t> most_bytes;
  int64_t most_bytes_of_node = 0;
  /// Whether the job goes on without the frames of damaged segments.
  bool accepts_loss = false;
  /// Whether this rank has had a signal to save and stop.
  std::function<bool()> is_asked_to_stop;
};

enum class balance_choice : std::uint8_t { never, automatic, always };

/// What a job's program is started for. Each of the last three has one worker.
enum class run_mode : std::uint8_t {
  run,
  forecast, ///< The job needs no inputs, and writes nothing.
  verify,   ///< The kernels are instrumented, and `output` may be empty.
  tune,
  sample_power
};

struct job_settings {
  /// Each is NAME=VALUE.
  std::vector<std::string> parameters;
  inputs::input_options inputs;
  std::string output;
  /// Whether it may replace only a file that dcl wrote.
  bool protects_output = false;
  std::string report;
  std::string trace;
  /// The events that the ranks share, in equal parts.
  std::size_t trace_limit = 1'000'000;
  /// Other files of the job, which none of those may replace.
  std::vector<std::string> other_files;
  executor::device_choice devices = executor::device_choice::automatic;
  backend::backend_choice backend = backend::backend_choice::automatic;
  bool fixed_plan = false;
  bool strict = false;
  balance_choice balance = balance_choice::automatic;
  /// If not, `background` blocks run where they stand.
  bool has_background = true;
  run_mode mode = run_mode::run;
  /// About the longest that tuning may take.
  double tune_seconds = 0;
  /// The file that sampled power goes into.
  std::string power_samples;
  /// Whether anything will show the run's energy.
  bool meters_energy = false;
  /// For a job that aims at energy.
  energy::power_models power;
  /// The path of the file, or "".
  std::string history;
  executor::device_disguise disguise;
  /// Whether other processes' use of the devices is measured, or taken to be none.
  bool heeds_load = true;
  /// As in `stall_limits`.
  double patience = comm::stall_limits().patience;
  executor::executor_settings tuning;
  checkpoint_settings checkpoints;
};

} // namespace dcl::setup
