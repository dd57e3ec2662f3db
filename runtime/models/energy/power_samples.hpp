// Kernels whose power has been measured on one device, and their file.
#pragma once

#include <optional>
#include <string>

#include "runtime/models/energy/power_model.hpp"

namespace dcl::energy {

struct power_sample {
  std::string name;
  double watts = 0;
  /// From one launch to the next.
  double seconds = 0;
  kernel_counts counts;
};

struct power_samples {
  std::string device;
  bool is_gpu = false;
  int compute_units = 1;
  std::optional<double> cap_watts{};
  /// Only `dcl calibrate` measures these two.
  std::optional<double> idle_watts{};
  std::optional<double> copied_byte_joules{};
  std::vector<power_sample> samples{};

  [[nodiscard]] kernel_activity activity_of(const power_sample& sample) const {
    return {sample.counts, sample.counts.items, sample.seconds, compute_units};
  }
  /// A device at its cap slows down to stay there, and says only that it would have drawn more.
  [[nodiscard]] bool is_at_cap(const power_sample& sample) const {
    return cap_watts && sample.watts > 0.98 * *cap_watts;
  }
  /// The device's own figures come from the last that has probes. Where caps differ, samples at
  /// either are left out. Throws input_error if they are of another device.
  void add(const power_samples& more);
};

power_samples read_power_samples(const std::string& path);
std::string power_samples_text(const power_samples& measured);

} // namespace dcl::energy
