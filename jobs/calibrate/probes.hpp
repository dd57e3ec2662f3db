// The measurements that make a machine file.
#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "runtime/execution/executor/device_table.hpp"
#include "runtime/models/energy/power_samples.hpp"
#include "runtime/platform/backend/device_info.hpp"
#include "runtime/platform/comm/network.hpp"
#include "runtime/studies/forecast/machine.hpp"

namespace dcl::calibrate {

template <typename Work>
double seconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Of `trials` timings, after one that warms up. A slow outlier so does no harm.
template <typename Work>
double median_seconds(int trials, Work work) {
  work();
  std::vector<double> all(trials);
  for (double& seconds : all) seconds = seconds_for(work);
  std::ranges::nth_element(all, all.begin() + trials / 2);
  return all[trials / 2];
}

/// A barrier in which ranks sleep, so that they take no core from those that are measuring.
void rest_until_all_are_here(comm::network& ranks);

/// Every rank calls these two, and the first gets the figures.
/// `team` are the first node's ranks if this is one of them, and otherwise empty.
void measure_device(comm::network& ranks, const std::vector<int>& team,
                    const backend::device_info& own, forecast::machine::device_figures& into);
/// Each rank with a `partner` exchanges with it at the same time. The first rank has one.
forecast::machine::link measure_link(comm::network& ranks, std::optional<int> partner);

/// Every rank calls this, and the first gets the figures of the routes between GPUs.
void measure_routes(comm::network& ranks, const executor::device_table& table,
                    forecast::machine& into);

/// With that many probes, or else the usual ones. Empty if there are none, or after it has said why
/// the device's power cannot be measured.
std::optional<energy::power_samples> measure_power(const backend::device_info& own,
                                                   int ranks_on_node, std::optional<int> probes);

double measure_planning();
/// With a file in `folder`, which is then removed. Empty if there is no room for it.
std::optional<forecast::machine::file_figures> measure_files(const std::filesystem::path& folder);

} // namespace dcl::calibrate
