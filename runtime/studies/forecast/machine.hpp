// A machine file: one kind of node, and the links between ranks. docs/planning.md has the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/models/energy/power_model.hpp"

namespace dcl::forecast {

/// Whatever is empty was not measured.
struct machine {
  struct device_figures {
    std::string name;
    bool is_gpu = false;
    int per_node = 1;
    int compute_units = 1;
    /// The most that a rank of a CPU gets. Without it, a node's ranks divide them all.
    std::optional<int> units_per_rank;
    std::int64_t memory_bytes = 0;
    std::int64_t largest_buffer_bytes = 0;
    /// For a GPU that maps its share of a buffer in pages.
    std::optional<std::int64_t> page_bytes;
    /// Of the whole device, and of one unit while the others are idle.
    std::optional<double> operations_per_second;
    std::optional<double> unit_operations_per_second;
    std::optional<double> bytes_per_second;
    double launch_seconds = 0;
    /// To or from the host.
    std::optional<double> copy_latency_seconds;
    std::optional<double> copy_bytes_per_second;
  };

  struct link {
    double latency_seconds = 0;
    /// For each message of an exchange after its first.
    double message_seconds = 0;
    /// Each way: for a rank within a node, and for a whole node between them.
    double bytes_per_second = 0;
    /// A longer message waits for the receiver's answer before it goes.
    std::optional<double> handshake_above_bytes;
  };

  struct file_figures {
    double read_bytes_per_second = 0;
    double write_bytes_per_second = 0;
  };

  std::string note;
  int ranks_per_node = 1;
  /// For a launch that is not replayed.
  std::optional<double> planning_seconds;
  device_figures device;
  std::optional<link> on_node;
  std::optional<link> between_nodes;
  /// The peer route between two GPUs of a node, over NVLink or PCIe. It has no handshake.
  std::optional<link> between_gpus;
  /// Whether MPI sends from a GPU's memory.
  bool is_gpu_aware = false;
  /// For each rank.
  std::optional<file_figures> files;
  energy::power_models power;
};

constexpr int machine_format_version = 1;
constexpr int most_ranks_forecast = 1 << 16;

/// Refuses a missing, negative or misspelt field by name.
machine read_machine(const std::string& path);
std::string machine_text(const machine& described);

} // namespace dcl::forecast
