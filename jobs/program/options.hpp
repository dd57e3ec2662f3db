// The job options of a built program.
#pragma once

#include "runtime/session/settings.hpp"

namespace dcl {

struct job_options {
  job_settings settings;
  std::string report;
  bool quiet = false;
  /// If not empty, the user asked for this and nothing else.
  std::string help;
};

/// Reads the command line, and the variables that tune the runtime. Throws input_error.
job_options read_options(int argc, char** argv, const job_description& job);

} // namespace dcl
