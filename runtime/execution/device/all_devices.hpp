// The list of back ends, through which the runtime finds its devices.
#pragma once

#include "runtime/platform/opencl/opencl.hpp"

namespace dcl::device {

constexpr const char* how_to_get_a_device =
    "Install the GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run on the CPU.";

using opencl::find_devices;
using opencl::prepare_drivers;

struct backend_wishes {
  backend::backend_choice wanted = backend::backend_choice::automatic;
  /// Those that the device will have to build, as far as they are known.
  std::span<const source_description> sources{};
};

/// Gives a device that has been found its vendor's own back end, if it has one that passes a test.
/// An NVIDIA GPU that stays with OpenCL gets a `fallback_reason`, or if CUDA was asked for, this
/// throws run_error. It opens the device for a moment.
backend::device_info with_best_backend(backend::device_info found,
                                       const backend_wishes& wishes = {});

/// Comes before a host program's code, which may use a GPU by itself, gets the thread back.
void return_to_host_program();

} // namespace dcl::device
