// The list of back ends, through which the runtime finds its devices.
#pragma once

#include "runtime/platform/opencl/opencl.hpp"

namespace dcl::device {

constexpr const char* how_to_get_a_device =
    "Install the GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run on the CPU.";

using opencl::find_devices;
using opencl::prepare_drivers;

} // namespace dcl::device
