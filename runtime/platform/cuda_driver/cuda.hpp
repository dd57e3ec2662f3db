// The CUDA back end, as the rest of the runtime sees it.
#pragma once

#include "dcl/plan/description.hpp"
#include "runtime/platform/backend/device_info.hpp"

namespace dcl::cuda_driver {

/// Turns OpenCL's description of an NVIDIA GPU into this back end's. OpenCL's driver is still the
/// compiler of OpenCL C. Throws user_error, with the reason, if CUDA cannot drive that GPU.
backend::device_info through_cuda(const backend::device_info& under_opencl);

/// Gives the thread the context that it had before dcl's first call since the last such return.
void restore_callers_context();

/// Why a source needs the OpenCL back end, or "".
std::string obstacle_in(const source_description& source);

} // namespace dcl::cuda_driver
