// The writer of a batch script from the template in slurm/. Users' text stays text in it.
#pragma once

#include "jobs/submit/batch_tasks.hpp"
#include "jobs/submit/slurm_options.hpp"

namespace dcl::submit {

/// A word that Bash reads back as `text`, on one line.
std::string shell_word(std::string_view text);

class batch_template {
public:
  /// Reads the file that DCL_SLURM_TEMPLATE names, or else the installed one. Throws input_error.
  batch_template();

  /// The script runs its task in the current folder.
  std::string fill(const slurm_options& options, const std::vector<batch_task>& tasks) const;

private:
  std::vector<std::string> lines_;
};

/// The options for sbatch's command line. Only there do the user's win over the site's SBATCH_
/// variables, and only there can a value have a line break.
launch::command_line sbatch_arguments(const slurm_options& options);

} // namespace dcl::submit
