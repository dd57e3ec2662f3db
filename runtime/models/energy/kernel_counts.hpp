// What a launch does, as an instrumented sample of its groups showed.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace dcl::energy {

/// Each is for an average work-item. A warp is 32 neighbours in a group, and a sector 32 bytes.
enum class feature : std::uint8_t {
  // As `operation_class` lists them.
  integer_operations,
  integer_products,
  float_sums,
  float_products,
  double_sums,
  double_products,
  special_operations,
  function_steps,
  choices,
  guards,
  stepping_operations,
  branches,
  barriers,
  /// The instructions that it sits out while its warp runs them.
  idle_turns,

  global_loads,
  global_stores,
  global_atomics,
  local_accesses,
  local_atomics,
  other_accesses,
  global_bytes_read,
  global_bytes_written,
  local_bytes,
  constant_bytes,
  private_bytes,

  // How regular the accesses are: what a warp's accesses have to move, shared out among it.
  sector_bytes_read,
  sector_bytes_written,
  global_lines,
  bank_bytes,
  bank_passes,
  /// The same for all that a whole group reads.
  group_bytes_read,

  // The fraction of the bits that differ from one operand to the next,
  integer_flips,
  float_flips,
  double_flips,
  // and from one sector of memory to the next.
  read_flips,
  written_flips,
  local_flips
};

constexpr std::array<std::string_view, 37> feature_names{"integer_operations",
                                                         "integer_products",
                                                         "float_sums",
                                                         "float_products",
                                                         "double_sums",
                                                         "double_products",
                                                         "special_operations",
                                                         "function_steps",
                                                         "choices",
                                                         "guards",
                                                         "stepping_operations",
                                                         "branches",
                                                         "barriers",
                                                         "idle_turns",
                                                         "global_loads",
                                                         "global_stores",
                                                         "global_atomics",
                                                         "local_accesses",
                                                         "local_atomics",
                                                         "other_accesses",
                                                         "global_bytes_read",
                                                         "global_bytes_written",
                                                         "local_bytes",
                                                         "constant_bytes",
                                                         "private_bytes",
                                                         "sector_bytes_read",
                                                         "sector_bytes_written",
                                                         "global_lines",
                                                         "bank_bytes",
                                                         "bank_passes",
                                                         "group_bytes_read",

                                                         "integer_flips",
                                                         "float_flips",
                                                         "double_flips",
                                                         "read_flips",
                                                         "written_flips",
                                                         "local_flips"};

/// The different bytes of global memory that a run of consecutive groups touches.
struct run_footprint {
  double items = 0;
  double bytes_read = 0;
  double bytes_written = 0;
  double bytes = 0;
};

struct kernel_counts {
  double items = 0;
  double group_items = 0;
  /// Of the buffers that are passed.
  double buffer_bytes = 0;
  std::array<double, feature_names.size()> features{};
  /// For ever longer runs. There is at least one.
  std::vector<run_footprint> runs{};

  double& operator[](feature which) { return features.at(static_cast<std::size_t>(which)); }
  double operator[](feature which) const { return features.at(static_cast<std::size_t>(which)); }
};

} // namespace dcl::energy
