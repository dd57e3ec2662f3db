// A built program's `--plan`, which is what `dcl plan` starts.
#pragma once

#include "dcl/plan/job.hpp"
#include "jobs/program/options.hpp"

namespace dcl::program {

/// Prints the forecast or an error, and returns the exit code.
int forecast_job(const job_description& described, const job_options& options, void (*plan)(job&));

} // namespace dcl::program
