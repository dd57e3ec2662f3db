#include "jobs/program/energy_report.hpp"

#include <fmt/format.h>

#include "core/quantities.hpp"

namespace dcl::program {

job_energy::job_energy(const std::vector<setup::run_figures>& ranks) {
  double all_joules = 0;
  double all_watts = 0;
  for (const setup::run_figures& rank : ranks) {
    for (const sensors::device_energy& used : rank.energy) {
      has_sensor = has_sensor || (used.computes && !used.sensor.empty());
      if (used.joules) {
        all_joules += *used.joules;
        all_watts += *used.joules / used.seconds;
      } else if (!used.computes) {
        leaves_out_hosts = true;
      } else if (why.empty()) {
        why = fmt::format("for {}, {}", used.device, used.why);
      }
    }
  }
  if (why.empty() && all_joules == 0) why = "nothing ran";
  if (!why.empty()) return;
  joules = all_joules;
  watts = all_watts;
}

std::string job_energy::summary() const {
  if (!joules || !watts)
    return has_sensor ? fmt::format("dcl: the energy is not known: {}\n", why) : "";
  return fmt::format("dcl: {} at {}, measured{}\n", with_unit(*joules, "J"), with_unit(*watts, "W"),
                     leaves_out_hosts ? " without the hosts' CPUs" : "");
}

} // namespace dcl::program
