// The things that a kernel spends energy on, from its counts.
#pragma once

#include <span>

#include "runtime/models/energy/kernel_counts.hpp"

namespace dcl::energy {

/// The work-items that fill one of a GPU's compute units.
constexpr double items_of_unit = 2048;

/// A kernel that keeps one device busy.
struct kernel_activity {
  const kernel_counts& counts;
  /// Of each launch on this device, which need not be as large as the one that was counted.
  double items = 0;
  double seconds = 0;
  int compute_units = 1;
};

struct term_kind {
  /// In the machine file.
  const char* name;
  /// A part of the chip that is idle has its clock stopped, so its first work costs the most. For a
  /// term that pays for that, the rate in one compute unit beyond which it adds nothing. Otherwise
  /// 0.
  double saturation = 0;
};

std::span<const term_kind> term_kinds();
/// How many of each the device does in a second. `cache_bytes` are those that its last cache keeps.
std::vector<double> term_rates(const kernel_activity& running, double cache_bytes);

} // namespace dcl::energy
