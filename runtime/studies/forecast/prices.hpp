// The time that each thing takes, from a machine file and measured kernels.
#pragma once

#include "runtime/studies/forecast/kernel_costs.hpp"
#include "runtime/studies/forecast/placement.hpp"

namespace dcl::forecast {

/// One rank's side of an exchange.
struct rank_traffic {
  struct one_way {
    double bytes = 0;
    double messages = 0;
    double longest = 0;
  };
  struct over_link {
    one_way out;
    one_way in;
    [[nodiscard]] double bytes() const { return std::max(out.bytes, in.bytes); }
    [[nodiscard]] double messages() const { return std::max(out.messages, in.messages); }
  };

  over_link near;
  over_link far;
  /// Between the memories of one node's GPUs.
  over_link direct;
  /// Whether the host waits for the device before it hands messages to a GPU-aware MPI.
  bool waits_for_device = false;
  /// The bytes that are packed or unpacked, and those that are copied from and to the device.
  double packed = 0;
  double downloaded = 0;
  double uploaded = 0;
  /// What all the ranks of its node put through the node's link.
  double bytes_of_node = 0;
};

/// A figure that the machine file lacks costs nothing here. Whoever shows a time must say so.
class prices {
public:
  struct exchange_time {
    double seconds = 0;
    /// The part that can pass while a kernel runs.
    double can_hide = 0;
  };

  /// All three outlive this.
  prices(const std::optional<machine>& on, const std::optional<kernel_costs>& costs,
         const placement& placed);

  [[nodiscard]] std::optional<double> seconds_per_item(const std::string& kernel) const;
  /// What queueing `pieces` launches, and planning the step if it is new, add to a kernel's time.
  [[nodiscard]] double launching(double kernel_seconds, double pieces) const;
  [[nodiscard]] double planning(double step_seconds) const;
  [[nodiscard]] exchange_time exchange(const rank_traffic& traffic) const;
  [[nodiscard]] bool has_links_for(const rank_traffic& traffic) const;
  /// These are for one rank's bytes. A value is then made known to every rank.
  [[nodiscard]] double value(double bytes) const;
  [[nodiscard]] double fill(double bytes) const;
  [[nodiscard]] double load(double bytes) const;
  [[nodiscard]] double store(double bytes) const;

private:
  [[nodiscard]] double copy(double bytes) const;
  [[nodiscard]] double all_reduce() const;

  const std::optional<machine>& on_;
  const std::optional<kernel_costs>& costs_;
  const placement& placed_;
  /// How much longer a kernel takes on a rank here than it did where it was measured.
  double slowdown_ = 1;
};

} // namespace dcl::forecast
