// A trace that `--trace` wrote, read back for a few of its ranks.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dcl::page {

struct saved_trace {
  enum kind : std::uint8_t { device, copies, network, host, kinds };
  struct slice {
    /// In seconds.
    double begin = 0;
    double end = 0;
    /// A rank with several devices has several lanes of one kind.
    std::int64_t lane = 0;
    /// A place in `names`.
    std::uint32_t name = 0;
    kind of = device;
  };

  /// As in the report of the same run.
  std::int64_t ranks = 0;
  double seconds = 0;
  /// After this many seconds, events are missing.
  std::optional<double> cut_at;
  std::vector<std::string> names;
  /// By rank, each in the order of lanes and then of beginnings.
  std::map<std::size_t, std::vector<slice>> slices;
};

/// Throws an input_error that names the field at fault.
saved_trace read_trace(const std::string& path, const std::vector<std::size_t>& kept_ranks);

} // namespace dcl::page
