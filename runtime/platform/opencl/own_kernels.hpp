// The OpenCL C behind each kind of kernel image, such as packing and reducing.
#pragma once

#include "runtime/platform/backend/kernel_image.hpp"

namespace dcl::opencl {

inline backend::source_kernel as_source(const backend::source_kernel& image) { return image; }
[[noreturn]] backend::source_kernel as_source(const backend::ptx_kernel& image);
backend::source_kernel as_source(const backend::packing_kernel& image);
backend::source_kernel as_source(const backend::reducing_kernel& image);
backend::source_kernel as_source(const backend::copying_kernel& image);

} // namespace dcl::opencl
