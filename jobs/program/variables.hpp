// The environment's variables that change how a job runs.
#pragma once

#include "runtime/run/setup/settings.hpp"

namespace dcl::program {

/// It replaces all of `tuning`. Throws input_error.
void read_variables(setup::job_settings& into);

/// The default of --backend.
std::string backend_in_environment();

} // namespace dcl::program
