// PoCL can show one processor twice: as a device with threads, and as its inline twin, which runs
// kernels in the calling thread. The two share memory and generate the same code.
#pragma once

#include <algorithm>

#include "runtime/platform/opencl/bindings.hpp"

namespace dcl::opencl {

constexpr std::string_view pocl_platform = "Portable Computing Language";

inline bool runs_in_calling_thread(const cl::Device& device) {
  const std::string name = device.getInfo<CL_DEVICE_NAME>();
  return name.starts_with("basic-") || name.starts_with("cpu-minimal-");
}

inline std::vector<cl::Device> cpus_beside(const cl::Device& device) {
  std::vector<cl::Device> devices;
  cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getDevices(CL_DEVICE_TYPE_CPU, &devices);
  return devices;
}

inline bool is_inline_twin(const cl::Device& device) {
  return runs_in_calling_thread(device) &&
         !std::ranges::all_of(cpus_beside(device), runs_in_calling_thread);
}

/// Null if it has none.
inline cl::Device inline_twin_of(const cl::Device& threaded) {
  const std::vector<cl::Device> devices = cpus_beside(threaded);
  const auto twin = std::ranges::find_if(devices, is_inline_twin);
  return twin == devices.end() ? cl::Device() : *twin;
}

} // namespace dcl::opencl
