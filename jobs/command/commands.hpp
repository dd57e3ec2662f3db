// What each command does, apart from reading its options. Each returns its exit code, or throws.
#pragma once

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
  int ranks = 1;
  /// For the program that the command starts, which checks them.
  std::vector<std::string> passed_on;
};

int check_command(const command_options& given);
int compile_command(const command_options& given);
int build_command(const command_options& given);
int run_command(const command_options& given);
int devices_command(const command_options& given);

} // namespace dcl
