// The meter of a run's energy. Each device of a node is read by the first rank that uses it.
#pragma once

#include <deque>

#include "runtime/execution/executor/device_table.hpp"
#include "runtime/platform/comm/network.hpp"
#include "runtime/platform/sensors/energy_meter.hpp"

namespace dcl::live {

class job_meter {
public:
  /// Every rank makes one, and it starts at once.
  job_meter(comm::network& ranks, const executor::device_table& workers);

  /// Of the devices that this rank reads. Later calls give the same.
  std::vector<sensors::device_energy> stop();

private:
  std::deque<sensors::energy_meter> meters_;
};

} // namespace dcl::live
