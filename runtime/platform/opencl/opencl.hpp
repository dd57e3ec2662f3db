// The OpenCL back end, as the rest of the runtime sees it.
#pragma once

#include <vector>

#include "runtime/platform/backend/backend.hpp"

namespace dcl::opencl {

/// Sets what the drivers read from the environment when they start, unless the user has. It comes
/// before any other call.
void prepare_drivers(int cpu_threads, bool drives_gpus_too);

/// Every GPU once, and then the CPU devices of one platform. This opens the drivers.
std::vector<backend::device_info> find_devices();

/// The bytes that clGetDeviceInfo gives, for a device of this back end.
std::string property_of(const backend::device& asked, std::uint32_t name);

} // namespace dcl::opencl
