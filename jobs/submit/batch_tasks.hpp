// The jobs of one submission: one, or one for each point of its sweeps.
#pragma once

#include <filesystem>

#include "jobs/launch/processes.hpp"
#include "jobs/submit/submission.hpp"

namespace dcl::submit {

struct batch_task {
  /// Such as "nu=0.01 n=64". Empty without a sweep.
  std::string point;
  /// The job options, with the defaults added and each {NAME} filled in.
  option_list options;
  /// Empty until it is built.
  std::filesystem::path program;
  /// If there is one, `program` is the dcl command.
  launch::command_line host_command{};

  /// Each is NAME=VALUE.
  std::vector<std::string> settings() const;
  std::vector<std::filesystem::path> files_read() const;
  std::vector<std::filesystem::path> files_written() const;
  launch::command_line command() const;
};

/// The last sweep varies fastest. Throws input_error, for one if two tasks would share a file.
std::vector<batch_task> tasks_of(const submission& asked);

} // namespace dcl::submit
