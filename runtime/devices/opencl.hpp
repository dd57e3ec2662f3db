// The Khronos C++ bindings, for OpenCL 1.2.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace dcl {

[[noreturn]] void throw_opencl_error(cl_int code, const char* doing);

/// `doing` completes "OpenCL failed while ...".
inline void check(cl_int code, const char* doing) {
  if (code != CL_SUCCESS) throw_opencl_error(code, doing);
}

inline cl::NDRange range_of(int dimensions, const std::array<std::int64_t, 3>& sizes) {
  const auto at = [&](int d) { return static_cast<std::size_t>(sizes[d]); };
  if (dimensions == 1) return {at(0)};
  return dimensions == 2 ? cl::NDRange(at(0), at(1)) : cl::NDRange(at(0), at(1), at(2));
}

template <typename... Arguments>
void set_arguments(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (check(kernel.setArg(index++, arguments), "passing an argument"), ...);
}

} // namespace dcl
