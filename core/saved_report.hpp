// A report that `--report` wrote, read back. docs/commands.md describes the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dcl {

struct saved_report {
  struct kernel {
    std::string name;
    double launches = 0;
    double items = 0;
    double seconds = 0;
  };
  struct phase {
    double begin = 0;
    double end = 0;
    std::string by;
    /// Of the phase's time, for that cause.
    double share = 0;
    std::string advice;
  };
  struct launch_map {
    std::string kernel;
    std::vector<double> groups;
    std::vector<double> dimensions;
    std::int64_t columns = 1;
    /// Row by row.
    std::vector<double> seconds;
  };
  struct device_rate {
    std::string kernel;
    std::int64_t device = 0;
    double groups_per_second = 0;
    std::vector<double> units{};
  };
  struct checkpoint {
    double bytes = 0;
    double pause_seconds = 0;
    double seconds = 0;
  };
  struct traffic {
    int rank = 0;
    double bytes = 0;
  };
  struct rank {
    std::vector<std::string> devices;
    double peak_device_bytes = 0;
    double busy_seconds = 0;
    double wait_seconds = 0;
    double io_seconds = 0;
    double bytes_sent = 0;
    double messages_sent = 0;
    std::vector<traffic> sent_to{};
    std::vector<device_rate> throughput{};
  };

  std::string spec;
  double seconds = 0;
  double bytes_sent = 0;
  double launches = 0;
  double launches_planned = 0;
  bool resumed = false;
  bool finished = true;
  /// Whether `dcl plan --json` wrote it.
  bool is_forecast = false;
  std::optional<double> halo_depth;
  std::optional<double> tiled_launches;
  std::optional<double> joules;
  std::optional<std::string> trace;
  std::vector<checkpoint> checkpoints;
  std::vector<kernel> kernels;
  std::vector<rank> per_rank;
  std::optional<phase> bound;
  std::vector<phase> phases;
  std::vector<launch_map> maps;
};

/// Refuses a missing, negative or misspelt field by name. Later versions may add fields, so others
/// are ignored. Of a forecast it reads only `is_forecast`.
saved_report read_report(const std::string& path);

} // namespace dcl
