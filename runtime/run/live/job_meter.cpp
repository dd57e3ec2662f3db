#include "runtime/run/live/job_meter.hpp"

#include "core/archive.hpp"

namespace dcl::live {
namespace {

constexpr const char* all_sockets = "cpu";

/// The parts of a partitioned GPU differ in identity, but have one address and one sensor.
std::string place_of(const backend::device_info& device) {
  if (!device.is_gpu) return all_sockets;
  return device.pci_address.empty() ? device.identity : device.pci_address;
}

} // namespace

job_meter::job_meter(comm::network& ranks, const executor::device_table& workers) {
  const auto is_reserve = [&](const backend::device_info& device) {
    return workers.has_reserve && !device.is_gpu;
  };
  std::vector<std::string> own;
  std::ranges::transform(workers.devices, std::back_inserter(own), place_of);
  std::map<std::string, int> readers;
  int rank = 0;
  for (const auto& theirs : restored_each<decltype(own)>(ranks.gather_on_node(saved(own)))) {
    for (const std::string& device : theirs) readers.try_emplace(device, rank);
    ++rank;
  }
  const bool cpus_are_only_hosts = !readers.contains(all_sockets);
  for (const backend::device_info& device : workers.devices) {
    const auto reader = readers.extract(place_of(device));
    if (reader && reader.mapped() == ranks.rank_on_node())
      meters_.emplace_back(device, !is_reserve(device));
  }
  if (cpus_are_only_hosts && ranks.rank_on_node() == 0) {
    backend::device_info host;
    host.name = "the host's CPUs";
    meters_.emplace_back(host, false);
  }
  // One rank's sensor may take long to find, and no other should start without it.
  ranks.barrier();
  for (sensors::energy_meter& meter : meters_) meter.start();
}

std::vector<sensors::device_energy> job_meter::stop() {
  std::vector<sensors::device_energy> used;
  used.reserve(meters_.size());
  for (sensors::energy_meter& meter : meters_) used.push_back(meter.stop());
  return used;
}

} // namespace dcl::live
