// Which rank drives which devices.
#pragma once

#include "runtime/devices/device_info.hpp"
#include "runtime/network/network.hpp"
#include "runtime/planner/team.hpp"

namespace dcl {

enum class device_choice : std::uint8_t { automatic, gpu, cpu, all };

/// A message's channel names the two workers' places in their ranks.
constexpr int most_workers_in_rank = 128;

struct roster {
  struct entry {
    int rank = 0;
    /// Among the rank's workers.
    int place = 0;
    /// The name of its device, for telling unlike devices apart.
    std::string model;
  };

  /// By worker.
  std::vector<entry> entries;
  std::shared_ptr<const team> workers;
  /// This rank's workers, and their devices.
  std::vector<worker_id> local;
  std::vector<device_info> devices;
  /// Of the cores that the rank computes on.
  int64_t cache_bytes = 0;
};

/// Every rank calls this once, before anything else opens OpenCL. A rank that computes on the CPU
/// is bound to its share of the cores. With `equal_weights`, all workers get equal parts.
roster choose_devices(network& ranks, device_choice wanted, bool equal_weights,
                      int most_devices = most_workers_in_rank);

} // namespace dcl
