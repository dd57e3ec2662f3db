// What `dcl submit` was asked for: its words, sorted into Slurm's, the job's and its own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dcl::submit {

struct option {
  /// The long name, without dashes.
  std::string name;
  /// Empty for a flag.
  std::string value;
};

using option_list = std::vector<option>;

bool has_option(const option_list& options, std::string_view name);

/// The value of the last option of that name, which is the one that counts, or "".
std::string value_of(const option_list& options, std::string_view name);

struct sweep {
  std::string parameter;
  std::vector<std::string> values;
};

struct submission {
  /// With a host program, that of --spec.
  std::string spec;
  /// What `dcl exec` is to run, if it is given after `--`.
  std::vector<std::string> host_command;
  /// For sbatch. Short names are spelled out, so `output` is the log.
  option_list slurm;
  /// For the program, which checks them.
  option_list job;
  std::vector<sweep> sweeps;
  /// From --log: a plain path, where Slurm's own option takes a pattern.
  std::string log;
  bool checkpoints = true;
  bool print_only = false;
};

/// Reads the words after `dcl submit`. Throws input_error.
submission read_submission(const std::vector<std::string>& words);

} // namespace dcl::submit
