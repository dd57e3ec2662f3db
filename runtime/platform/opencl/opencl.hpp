// The OpenCL back end, as the rest of the runtime sees it.
#pragma once

#include <filesystem>

#include <vector>

#include "runtime/platform/backend/backend.hpp"

namespace dcl::opencl {

/// Sets what the drivers read from the environment when they start, unless the user has. It comes
/// before any other call.
void prepare_drivers(int cpu_threads, bool drives_gpus_too);

/// Drivers keep built kernels in the home folder, which may be read-only, and where every node of a
/// job would contend for them. `find_devices` calls this.
void keep_kernel_caches_on_the_node();
/// Where they lie, or empty if the user can have no private folder there.
std::filesystem::path kernel_cache_folder();

/// Every GPU once, and then the CPU devices of one platform. This opens the drivers.
std::vector<backend::device_info> find_devices();

/// The driver's own form of a source, built for a device of this back end. Throws as `build` does.
std::string binary_of(backend::device& compiler, const source_description& source);
/// The OpenCL C that is built for a kernel with a wrapper, which only its driver can write.
backend::source_kernel with_wrapper(backend::device& compiler, const backend::source_kernel& image);

/// The bytes that clGetDeviceInfo gives, for a device of this back end.
std::string property_of(const backend::device& asked, std::uint32_t name);

} // namespace dcl::opencl
