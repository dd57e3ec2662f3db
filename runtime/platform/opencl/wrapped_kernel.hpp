// The OpenCL C of a `backend::wrapping`: a kernel that calls the user's.
#pragma once

#include "runtime/platform/backend/kernel_image.hpp"
#include "runtime/platform/opencl/bindings.hpp"

namespace dcl::opencl {

constexpr const char* wrapper_name = "dcl_wrapper";

/// The text to put after the kernel's own. `called` was built with -cl-kernel-arg-info.
std::string wrapper_text(const cl::Kernel& called, const backend::wrapping& wanted);

} // namespace dcl::opencl
