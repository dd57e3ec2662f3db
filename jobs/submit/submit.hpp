// `dcl submit`: checks a job, freezes its program, and hands a batch script to sbatch.
#pragma once

#include "jobs/submit/submission.hpp"

namespace dcl::submit {

/// Returns the exit code, or throws. A job that is refused leaves no file behind.
int submit_command(const submission& as_given);

} // namespace dcl::submit
