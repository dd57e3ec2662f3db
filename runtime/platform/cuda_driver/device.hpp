// An NVIDIA GPU that is driven through CUDA.
#pragma once

#include <functional>

#include "runtime/platform/backend/backend.hpp"

namespace dcl::cuda_driver {

/// Gives the same GPU under OpenCL. It is first called when there is OpenCL C to compile.
using compiler_source = std::function<std::shared_ptr<backend::device>()>;

std::shared_ptr<backend::device> open_device(int ordinal, const backend::device_info& described,
                                             compiler_source compiler);

} // namespace dcl::cuda_driver
