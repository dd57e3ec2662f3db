// A meter that follows one device's energy over a run, from a thread of its own.
#pragma once

#include <thread>

#include "runtime/platform/backend/device_info.hpp"
#include "runtime/platform/sensors/device_energy.hpp"
#include "runtime/platform/sensors/sensor.hpp"

namespace dcl::sensors {

/// A fault of the sensor is never thrown, but ends up in the result.
class energy_meter {
public:
  /// Finds the sensor, which may take a moment.
  energy_meter(const backend::device_info& device, bool computes);
  energy_meter(const energy_meter&) = delete;
  energy_meter& operator=(const energy_meter&) = delete;

  void start();
  /// Later calls give the same.
  const device_energy& stop();

private:
  /// Whether the sensor is still sound.
  bool read();

  device_energy used_;
  std::optional<sensor> sensor_;
  sensor::clock::time_point started_;
  double joules_ = 0;
  double joules_at_start_ = 0;
  std::jthread reader_;
};

} // namespace dcl::sensors
