// The job options of a built program.
#pragma once

#include "runtime/session/settings.hpp"

namespace dcl {

struct job_options {
  job_settings settings;
  bool quiet = false;
  bool only_checks = false;
  /// If not empty, the user asked for this and nothing else.
  std::string help;
};

/// Reads the command line, and the variables that tune the runtime. Throws input_error, with
/// `only_checks` set by then.
void read_options(int argc, char** argv, const job_description& job, job_options& options);

} // namespace dcl
