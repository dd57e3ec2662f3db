// A measurement of what a device draws while it does the same thing again and again.
#pragma once

#include "runtime/platform/sensors/sensor.hpp"

namespace dcl::sensors {

struct steady_power {
  double watts = 0;
  /// For each time.
  double seconds = 0;

  [[nodiscard]] double joules() const { return watts * seconds; }
};

/// Takes about two and a half seconds, of which it measures two after a warm-up. `queue` starts the
/// work once and keeps the device's queue short, and `finish` waits for all of it. Throws
/// `sensor_fault`.
steady_power measure_steadily(sensor& meter, const std::function<void()>& queue,
                              const std::function<void()>& finish);

} // namespace dcl::sensors
