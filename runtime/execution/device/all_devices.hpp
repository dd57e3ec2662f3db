// The list of back ends, through which the runtime finds its devices.
#pragma once

#include "runtime/platform/opencl/opencl.hpp"

namespace dcl::device {

constexpr const char* how_to_get_a_device =
    "Install the GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run on the CPU.";

using opencl::prepare_drivers;

struct backend_wishes {
  backend::backend_choice wanted = backend::backend_choice::automatic;
  /// Those that the devices will have to build, as far as they are known.
  std::span<const source_description> sources{};
};

/// Every GPU once, and then the CPU devices of one platform. An NVIDIA GPU is driven through CUDA
/// where it can be, and otherwise has a `fallback_reason`. Throws run_error if CUDA is asked for,
/// and drives none. This opens the drivers.
std::vector<backend::device_info> find_devices(const backend_wishes& wishes = {});

} // namespace dcl::device
