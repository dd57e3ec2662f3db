// What the user chose for one run.
#pragma once

#include <chrono>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "runtime/energy/power_model.hpp"
#include "runtime/executor/executor.hpp"
#include "runtime/inputs/input_options.hpp"

namespace dcl {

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

struct job_settings {
  /// Each is NAME=VALUE.
  std::vector<std::string> parameters;
  input_options inputs;
  std::string output;
  /// Whether it may replace only a file that dcl wrote.
  bool protects_output = false;
  std::string report;
  std::string trace;
  /// The events that the ranks share, in equal parts.
  std::size_t trace_limit = 1'000'000;
  /// Other files of the job, which none of those may replace.
  std::vector<std::string> other_files;
  device_choice devices = device_choice::automatic;
  bool fixed_plan = false;
  bool strict = false;
  balance_choice balance = balance_choice::automatic;
  /// If not, `background` blocks run where they stand.
  bool has_background = true;
  /// Then the job needs no inputs, and writes nothing.
  bool is_forecast = false;
  /// Then the kernels are instrumented, there is one worker, and `output` may be empty.
  bool verifies = false;
  /// If it is not 0, there is one worker, which tunes the kernels for about that long at most.
  double tune_seconds = 0;
  /// If it is not empty, there is one worker, which measures its kernels' power into this file.
  std::string power_samples;
  /// Whether anything will show the run's energy.
  bool meters_energy = false;
  /// For a job that aims at energy.
  power_models power;
  /// The path of the file, or "".
  std::string history;
  bool has_stand_in_gpu = false;
  /// Whether other processes' use of the devices is measured, or taken to be none.
  bool heeds_load = true;
  /// As in `stall_limits`.
  double patience = stall_limits().patience;
  executor_settings tuning;
  checkpoint_settings checkpoints;
};

/// Hears how a run goes. The first rank's is the one that should speak.
class observer {
public:
  observer() = default;
  observer(const observer&) = delete;
  observer& operator=(const observer&) = delete;
  virtual ~observer() = default;

  /// Called as each launch is queued. `fraction` is of the outermost `for`, or negative outside
  /// one.
  virtual void progress(double fraction) = 0;
  /// A line of `print`.
  virtual void print(const std::string& line) = 0;
  /// One or more whole lines.
  virtual void warn(const std::string& text) = 0;
  /// The same, for what a quiet run leaves out.
  virtual void inform(const std::string& text) = 0;
};

} // namespace dcl
