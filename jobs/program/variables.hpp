// The environment's variables that change how a job runs.
#pragma once

#include "runtime/run/setup/settings.hpp"

namespace dcl::program {

/// It replaces all of `tuning`. Throws input_error.
void read_variables(setup::job_settings& into);

} // namespace dcl::program
