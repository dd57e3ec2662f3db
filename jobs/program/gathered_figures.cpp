#include "core/archive.hpp"
#include "jobs/program/report.hpp"

namespace dcl::trace {

auto members_of(throughput_counters& whole) { return std::tie(whole.maps, whole.units); }

auto members_of(rank_activity& whole) {
  auto& [wait_seconds, io_seconds, messages_sent, bytes_to, host_seconds] = whole;
  return std::tie(wait_seconds, io_seconds, messages_sent, bytes_to, host_seconds);
}

} // namespace dcl::trace

namespace dcl::executor {

auto members_of(executor::form_used& whole) {
  return std::tie(whole.form, whole.why, whole.constants, whole.kernel, whole.device);
}

} // namespace dcl::executor

namespace dcl::sensors {

auto members_of(device_energy& whole) {
  auto& [device, computes, sensor, seconds, joules, why] = whole;
  return std::tie(device, computes, sensor, seconds, joules, why);
}

} // namespace dcl::sensors

namespace dcl::setup {

/// Only those that differ from rank to rank.
auto members_of(run_figures& whole) {
  return std::tie(whole.seconds, whole.own, whole.checkpoints, whole.device_names, whole.by_device,
                  whole.background, whole.progress, whole.counters, whole.forms, whole.energy,
                  whole.activity, whole.memory_excess);
}

} // namespace dcl::setup

namespace dcl::program {

std::vector<setup::run_figures> gather_figures(comm::network& ranks,
                                               const setup::run_figures& own) {
  std::vector<setup::run_figures> all;
  setup::run_figures common = own;
  for (std::string_view bytes : ranks.gather_to_first(saved(own))) {
    archive::reader{bytes}(all.emplace_back(common));
    // Only the first needs these, which grow with the job.
    common.decisions.clear();
    common.workers.clear();
  }
  if (all.empty()) all.push_back(own);
  return all;
}

} // namespace dcl::program
