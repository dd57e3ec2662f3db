// The OpenCL back end, as the rest of the runtime sees it.
#pragma once

#include <vector>

#include "runtime/platform/backend/backend.hpp"

namespace dcl::opencl {

/// Sets what the drivers read from the environment when they start, unless the user has. It comes
/// before any other call.
void prepare_drivers(int cpu_threads, bool drives_gpus_too);

/// Drivers keep built kernels in the home folder, which may be read-only, and where every node of a
/// job would contend for them. `find_devices` calls this.
void keep_kernel_caches_on_the_node();

/// Every GPU once, and then the CPU devices of one platform. This opens the drivers.
std::vector<backend::device_info> find_devices();

struct program_binary {
  /// The driver's own form of the whole program.
  std::string bytes;
  std::string kernel;
};
/// Builds an image for a device of this back end, and throws as `load` does.
program_binary binary_of(backend::device& compiler, const backend::kernel_image& image);

/// The bytes that clGetDeviceInfo gives, for a device of this back end.
std::string property_of(const backend::device& asked, std::uint32_t name);

} // namespace dcl::opencl
