// The `#SBATCH` options of a submission: the user's, and those that dcl adds.
#pragma once

#include "jobs/submit/submission.hpp"

namespace dcl::submit {

bool asks_for_gpus(const option_list& slurm);

/// The spec's or the host program's name, in letters that mean nothing to Slurm or a shell.
std::string plain_name(const submission& asked);

struct slurm_options {
  /// What dcl adds where the user has not chosen.
  option_list added;
  option_list given;
};

/// Throws input_error for an option that cannot work with the script.
slurm_options slurm_options_for(const submission& asked, std::size_t tasks);

} // namespace dcl::submit
