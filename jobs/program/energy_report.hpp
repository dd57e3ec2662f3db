// A run's measured energy, from all ranks.
#pragma once

#include "runtime/run/setup/run_figures.hpp"

namespace dcl::program {

struct job_energy {
  explicit job_energy(const std::vector<setup::run_figures>& ranks);

  /// Of every device that could be read. Empty unless all that computed are among them.
  std::optional<double> joules;
  std::optional<double> watts;
  /// Why there are none.
  std::string why;
  bool has_sensor = false;
  bool leaves_out_hosts = false;

  /// For the closing summary. It is nothing on a machine with no sensor.
  [[nodiscard]] std::string summary() const;
};

} // namespace dcl::program
