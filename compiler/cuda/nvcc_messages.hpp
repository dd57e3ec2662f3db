// Reads the errors out of what nvcc prints.
#pragma once

#include "compiler/cuda/unit.hpp"

namespace dcl::cuda {

/// Never empty. Relative paths start at `directory`.
std::vector<located_error> errors_in_log(const std::string& log,
                                         const std::filesystem::path& directory);

} // namespace dcl::cuda
