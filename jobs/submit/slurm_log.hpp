// The path at which Slurm writes a job's log, from the pattern that it was given.
#pragma once

#include "jobs/submit/batch_tasks.hpp"
#include "jobs/submit/slurm_options.hpp"

namespace dcl::submit {

/// Names the log, as a pattern that Slurm reads rightly in the current folder. Throws input_error.
void set_log(slurm_options& options, const submission& asked);

/// Throws input_error if a log that the user named cannot be written, or is one of the job's files.
void check_logs(const submission& asked, const std::vector<batch_task>& tasks,
                const std::vector<std::filesystem::path>& sources);

} // namespace dcl::submit
