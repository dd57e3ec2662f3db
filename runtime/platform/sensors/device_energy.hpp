// The energy that one device used during a run, or why that is not known.
#pragma once

#include <optional>
#include <string>

namespace dcl::sensors {

struct device_energy {
  std::string device;
  /// Whether the job's kernels may run on it. A GPU job's CPUs are only its hosts.
  bool computes = true;
  /// "NVML", "RAPL" or "hwmon". Empty if there is none.
  std::string sensor{};
  double seconds = 0;
  std::optional<double> joules{};
  /// Why there are no joules.
  std::string why{};
};

} // namespace dcl::sensors
