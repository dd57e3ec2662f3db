// A reader of what nvcc prints, so that its errors can be shown as dcl's own are.
#pragma once

#include "compiler/cuda/unit.hpp"

namespace dcl::cuda {

/// Never empty. Relative paths start at `directory`.
std::vector<located_error> errors_in_log(const std::string& log,
                                         const std::filesystem::path& directory);

} // namespace dcl::cuda
