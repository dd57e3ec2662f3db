// The search for a device's sensor. Each of these throws `sensor_fault` if there is none that can
// be read.
#pragma once

#include "runtime/platform/backend/device_info.hpp"
#include "runtime/platform/sensors/sensor.hpp"

namespace dcl::sensors {

/// A CPU's covers all the node's sockets, and their memory where that is counted.
sensor sensor_of(const backend::device_info& device);

/// NVIDIA's library is loaded now, and stays loaded.
sensor nvml_sensor(const std::string& pci_address);

} // namespace dcl::sensors
