// What earlier runs have found out, as plain values.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dcl/plan/description.hpp"

namespace dcl::timings {

/// How a kernel is run. As it starts out, it is the user's own text in the launch's own groups.
struct kernel_form {
  /// How many work-items one does the work of.
  int width = 1;
  /// Of the innermost loops. 0 leaves that to the driver.
  int unroll = 0;
  /// The local size that the driver is given instead of the launch's, if it is not 0.
  int local_x = 0;
  int local_y = 0;

  [[nodiscard]] bool is_rewritten() const { return width > 1 || unroll > 0; }
  friend auto operator<=>(const kernel_form&, const kernel_form&) = default;
};

/// As in "width 8, unrolled by 2".
std::string describe(const kernel_form& form);

/// Launches of one class are within a factor of two in their number of work-items.
inline int size_class_of(std::int64_t items) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(items)));
}

/// Changes with the kernel's text and options.
std::string history_name(const source_description& source, const kernel_description& kernel);

struct history {
  struct key {
    std::string kernel;
    std::string devices;
    /// For timings, a hash of the arguments that may bear on the work. For winners, the bits
    /// below, for the options that they were found with.
    std::int64_t setting = 0;
    int size_class = 0;
    friend auto operator<=>(const key&, const key&) = default;
  };
  static constexpr std::int64_t relaxing_bits = 1;
  static constexpr std::int64_t aiming_at_energy = 2;
  /// Of one run.
  struct timing {
    double seconds_per_item = 0;
    double launches = 0;
  };
  struct summary : timing {
    int runs = 0;
  };

  /// The lower median of each figure, which a few slow runs do not move.
  [[nodiscard]] std::optional<summary> usual(const key& wanted) const;
  /// That of the nearest size class, up to a factor of about eight away.
  [[nodiscard]] std::optional<kernel_form> winner(key wanted) const;

  std::map<key, std::vector<timing>> timings;
  std::map<key, kernel_form> winners;
};

} // namespace dcl::timings
