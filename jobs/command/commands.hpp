// What each command does, apart from reading its options. Each returns its exit code, or throws.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace dcl {

/// Each command uses only some of these.
struct command_options {
  std::string spec;
  /// Each is NAME=VALUE.
  std::vector<std::string> settings;
  std::string output;
  std::string depfile;
  /// Whether the program is to be that of `dcl verify`.
  bool to_verify = false;
  /// For a host program: the name of the plan's function, and its own sources and objects.
  std::string plan_name;
  std::vector<std::string> host_files;
  /// What to translate.
  std::string source;
  std::string build_options;
  std::vector<std::string> kernels;
  /// The files of an earlier run.
  std::string report;
  std::string trace;
  /// Where jobs would write.
  std::string folder = ".";
  int ranks = 1;
  std::string devices = "auto";
  /// For the power model.
  std::optional<int> probes;
  std::string samples_output;
  std::vector<std::string> samples_given;
  /// For the program that the command starts, which checks them.
  std::vector<std::string> passed_on;
  /// An OpenCL host program, and its arguments.
  std::vector<std::string> host_command;
};

struct built_job {
  /// In the cache. It serves any value of a parameter that is not fixed.
  std::filesystem::path program;
  std::vector<std::filesystem::path> files_read;
  std::vector<std::string> fixed_parameters;
};

/// Prints the spec's warnings and errors, and returns nothing if there was an error.
std::optional<built_job> build_with_cache(const std::string& spec,
                                          const std::vector<std::string>& settings,
                                          bool to_verify = false);

int check_command(const command_options& given);
int compile_command(const command_options& given);
int build_command(const command_options& given);
int translate_command(const command_options& given);
int infer_command(const command_options& given);
int run_command(const command_options& given);
int verify_command(const command_options& given);
int tune_command(const command_options& given);
int plan_command(const command_options& given);
/// With 0 ranks, it starts one for each core.
int calibrate_command(const command_options& given);
/// With 0 ranks, it starts one unless a launcher has started it.
int exec_command(const command_options& given);
int report_command(const command_options& given);
int doctor_command(const command_options& given);
int devices_command(const command_options& given);

} // namespace dcl
