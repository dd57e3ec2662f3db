// The job options of a built program, and their parser.
#pragma once

#include "runtime/run/setup/settings.hpp"

namespace dcl::program {

struct forecast_options {
  int ranks = 1;
  std::optional<std::string> machine;
  std::optional<std::string> costs;
  std::optional<std::string> graph;
  /// Each is KERNEL=SECONDS.
  std::vector<std::string> item_times;
  bool measures = false;
  double measure_seconds = 1;
  std::optional<int64_t> passes;
  double patience = 5;
  bool as_json = false;
};

struct job_options {
  setup::job_settings settings;
  forecast_options forecast;
  bool quiet = false;
  bool shows_progress = true;
  bool only_checks = false;
  /// If not empty, the user asked for this and nothing else.
  std::string help;
};

/// Reads the command line, and the variables that tune the runtime. Throws input_error, with
/// `only_checks` and a forecast's `mode` set by then.
void read_options(int argc, char** argv, const job_description& job, job_options& options);

} // namespace dcl::program
