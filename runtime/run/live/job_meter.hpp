// The meter of a run's energy. Each device of a node is read by the first rank that uses it.
#pragma once

#include <deque>

#include "runtime/execution/executor/device_table.hpp"
#include "runtime/platform/network/network.hpp"
#include "runtime/platform/sensors/energy_meter.hpp"

namespace dcl {

class job_meter {
public:
  /// Every rank makes one, and it starts at once.
  job_meter(network& ranks, const device_table& workers);

  /// Of the devices that this rank reads. Later calls give the same.
  std::vector<device_energy> stop();

private:
  std::deque<energy_meter> meters_;
};

} // namespace dcl
