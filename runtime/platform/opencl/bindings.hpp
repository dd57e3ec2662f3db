// The Khronos C++ bindings for OpenCL 1.2, and its error codes as dcl's errors.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace dcl::opencl {

/// `doing` completes "OpenCL failed while ...".
std::string describe_error(cl_int code, const char* doing);
[[noreturn]] void throw_error(cl_int code, const char* doing);

inline void check(cl_int code, const char* doing) {
  if (code != CL_SUCCESS) throw_error(code, doing);
}

} // namespace dcl::opencl
