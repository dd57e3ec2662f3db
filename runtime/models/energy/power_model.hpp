// What a device draws: its idle power, and a cost for each thing that it does, up to its cap.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "runtime/models/energy/terms.hpp"

namespace dcl::energy {

struct power_model {
  struct term {
    double joules = 0;
    /// The highest rate among the samples that it was fitted to.
    double most_per_second = 0;
    /// Any more cost nothing.
    std::optional<double> charged_per_second{};

    [[nodiscard]] double charged(double rate) const {
      return std::min(rate, charged_per_second.value_or(rate));
    }
  };
  struct estimate {
    double watts = 0;
    bool is_capped = false;
    /// The terms whose rates are far beyond any that was fitted.
    std::vector<std::string> beyond_range{};
  };

  std::string device{};
  std::string note{};
  double idle_watts = 0;
  /// For a kernel whose work is not known.
  double busy_watts = 0;
  std::optional<double> cap_watts{};
  /// To or from the host.
  double copied_byte_joules = 0;
  double cache_bytes = 0;
  /// In the order of `term_kinds`. With none, every kernel draws `busy_watts`.
  std::vector<term> terms{};

  [[nodiscard]] estimate predict(const kernel_activity& running) const;
  /// For a kernel whose work is not known.
  [[nodiscard]] estimate typical() const;
};

/// A machine's, by the kind of device.
struct power_models {
  std::optional<power_model> gpu;
  std::optional<power_model> cpu;

  [[nodiscard]] const std::optional<power_model>& of(bool is_gpu) const {
    return is_gpu ? gpu : cpu;
  }
  [[nodiscard]] std::optional<power_model>& of(bool is_gpu) { return is_gpu ? gpu : cpu; }
};

} // namespace dcl::energy
