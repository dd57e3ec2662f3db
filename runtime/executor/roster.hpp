// Which rank drives which devices.
#pragma once

#include <set>

#include "runtime/devices/device_info.hpp"
#include "runtime/devices/load_meter.hpp"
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
    /// The same, with all else that its speed is known to depend on.
    std::string kind{};
    bool is_gpu = false;
    /// A rough speed, in which a core counts 1.
    double cores = 1;
    int64_t memory_bytes = 0;
    int64_t largest_buffer_bytes = 0;
    /// As in `device_info`.
    int64_t sharers = 1;
  };

  /// By worker.
  std::vector<entry> entries;
  std::shared_ptr<const team> workers;
  /// This rank's workers, and their devices.
  std::vector<worker_id> local;
  std::vector<device_info> devices;
  /// Of the cores that the rank computes on.
  int64_t cache_bytes = 0;
  core_load cores{};
  /// Whether the last worker is a CPU that the user did not ask for, and that gets only the
  /// launches whose bits it cannot change.
  bool has_reserve = false;

  /// Of the workers that the job's bits depend on.
  [[nodiscard]] std::set<std::string> models() const;
};

struct device_wishes {
  device_choice kinds = device_choice::automatic;
  bool equal_weights = false;
  int most_devices = most_workers_in_rank;
  /// For a lone rank with one GPU. The CPU must have these extensions.
  std::optional<std::vector<std::string>> reserve{};
  /// Shows the CPU a second time, as a GPU, so that dispatch can be tried without one.
  bool has_stand_in_gpu = false;
  /// What else sets this rank's speed apart.
  std::string setting{};
};

/// Every rank calls this once, before anything else opens OpenCL. A rank that computes on the CPU
/// is bound to its share of the cores.
roster choose_devices(network& ranks, const device_wishes& wishes);

} // namespace dcl
