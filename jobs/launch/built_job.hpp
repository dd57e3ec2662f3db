// The step that turns the spec that a command names into a program, for the commands that run or
// submit one.
#pragma once

#include <filesystem>

#include "compiler/driver/compile.hpp"
#include "jobs/launch/command_options.hpp"

namespace dcl::launch {

/// Where this installation keeps its CUDA headers, and where PTX is cached.
cuda::setup cuda_tools();

driver::compile_request request_for(const command_options& given, driver::compile_purpose purpose);

/// What a program must be built for, to take these options.
driver::compile_purpose purpose_of(const std::vector<std::string>& job_options);

struct built_job {
  /// In the cache. It serves any value of a parameter that is not fixed.
  std::filesystem::path program;
  std::vector<std::filesystem::path> files_read;
  std::vector<std::string> fixed_parameters;
};

/// Prints the spec's warnings and errors, and returns nothing if there was an error.
std::optional<built_job> build_with_cache(const std::string& spec,
                                          const std::vector<std::string>& settings,
                                          driver::compile_purpose purpose);

} // namespace dcl::launch
