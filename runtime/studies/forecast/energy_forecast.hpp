// What a job would use, by the machine file's power model.
#pragma once

#include "runtime/studies/forecast/dry_job.hpp"
#include "runtime/studies/forecast/tally.hpp"

namespace dcl::forecast {

struct energy_forecast {
  struct kernel {
    /// Of a device that runs it, with its idle power.
    energy::power_model::estimate drawn;
    double joules = 0;
    /// Whether the watts come from its own counts, and are not those of any busy device.
    bool is_counted = false;
  };

  std::map<std::string, kernel> kernels;
  double kernel_joules = 0;
  /// Of devices that wait, and of the CPUs that are hosts to GPUs.
  double idle_joules = 0;
  double copy_joules = 0;

  [[nodiscard]] double joules() const { return kernel_joules + idle_joules + copy_joules; }
};

/// Empty unless the time is known, and the machine has a power model for its device.
std::optional<energy_forecast> energy_of(const tally& found, const forecast_basis& basis,
                                         const placement& placed);

/// What the energy assumes, lacks or doubts.
std::vector<std::string> notes_on(const std::optional<energy_forecast>& energy,
                                  const forecast_basis& basis);

} // namespace dcl::forecast
