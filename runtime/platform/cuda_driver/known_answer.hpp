// The check that OpenCL C keeps its meaning under CUDA with this driver. NVIDIA does not document
// how its OpenCL compiler passes a launch's values, so another release may do it differently.
#pragma once

#include "runtime/platform/backend/backend.hpp"

namespace dcl::cuda_driver {

/// Runs a kernel that uses all that `for_cuda` edits. Throws user_error unless its results are
/// right.
void require_known_answer(backend::device& on);

} // namespace dcl::cuda_driver
