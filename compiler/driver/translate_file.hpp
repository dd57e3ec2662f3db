// `dcl translate`: a file of kernels as the OpenCL C that dcl would give a driver.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/cuda/setup.hpp"

namespace dcl::driver {

struct translate_request {
  std::string file;
  std::string options;
  /// If empty, all.
  std::vector<std::string> kernels;
  cuda::setup tools;
};

struct translate_result {
  /// Errors and warnings, ready for standard error.
  std::string diagnostics;
  /// OpenCL C. Empty if there was any error.
  std::optional<std::string> text;
  std::vector<std::filesystem::path> files_read;
};

/// Throws input_error for a fault that is not in the file.
translate_result translate_file(const translate_request& request);

} // namespace dcl::driver
