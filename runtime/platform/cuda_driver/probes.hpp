// The kernels that find out what NVIDIA does not document, such as how its OpenCL compiler passes a
// launch's values. Another driver or GPU may differ.
#pragma once

#include "runtime/platform/backend/backend.hpp"

namespace dcl::cuda_driver {

/// Some GPUs keep the start of a block's shared memory for themselves.
std::size_t find_first_shared_address(backend::device& on);

/// Runs a kernel that uses all that `for_cuda` edits. Throws user_error unless its results are
/// right.
void require_known_answer(backend::device& on);

} // namespace dcl::cuda_driver
