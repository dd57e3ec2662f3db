#include "runtime/studies/forecast/prices.hpp"

#include <algorithm>
#include <cmath>

namespace dcl::forecast {
namespace {

prices::exchange_time time_over(const std::optional<machine::link>& link,
                                const rank_traffic::over_link& traffic, double bytes) {
  if (!link || traffic.messages() == 0) return {};
  const bool shakes_hands = std::max(traffic.out.longest, traffic.in.longest) >
                            link->handshake_above_bytes.value_or(HUGE_VAL);
  // A CPU rank's own cores move the bytes, and answer no handshake while they run a kernel.
  return {link->latency_seconds * (shakes_hands ? 3 : 1) +
              link->message_seconds * (traffic.messages() - 1) + bytes / link->bytes_per_second,
          std::max(link->latency_seconds - 2 * link->message_seconds, 0.0)};
}

} // namespace

prices::prices(const std::optional<machine>& on, const std::optional<kernel_costs>& costs,
               const placement& placed)
    : on_(on), costs_(costs), placed_(placed) {
  if (!on || !costs) return;
  slowdown_ =
      (costs->had_whole_device ? 1 : placement(on, costs->workers).speed()) / placed.speed();
}

std::optional<double> prices::seconds_per_item(const std::string& kernel) const {
  if (!costs_) return std::nullopt;
  const auto found = costs_->kernels.find(kernel);
  if (found == costs_->kernels.end() || found->second.items < 1) return std::nullopt;
  return slowdown_ * found->second.seconds / found->second.items;
}

// A GPU works while its rank queues and plans. On a CPU, the same cores do all three.

double prices::launching(double kernel_seconds, double pieces) const {
  if (!on_) return 0;
  const double each = on_->device.launch_seconds;
  // The pieces after the first are edges, which are too small to hide anything.
  return pieces * each - (on_->device.is_gpu ? std::min(each, kernel_seconds) : 0);
}

double prices::planning(double step_seconds) const {
  if (!on_ || placed_.ranks() == 1) return 0;
  const double seconds = on_->planning_seconds.value_or(0);
  return on_->device.is_gpu ? std::max(seconds - step_seconds, 0.0) : seconds;
}

double prices::copy(double bytes) const {
  if (!on_ || !on_->device.is_gpu || bytes == 0) return 0;
  return on_->device.copy_latency_seconds.value_or(0) +
         bytes / on_->device.copy_bytes_per_second.value_or(HUGE_VAL);
}

prices::exchange_time prices::exchange(const rank_traffic& traffic) const {
  if (!on_) return {};
  const exchange_time near = time_over(on_->on_node, traffic.near, traffic.near.bytes());
  const exchange_time far = time_over(on_->between_nodes, traffic.far, traffic.bytes_of_node);
  const exchange_time direct = time_over(on_->between_gpus ? on_->between_gpus : on_->on_node,
                                         traffic.direct, traffic.direct.bytes());
  const exchange_time slower = std::max(
      {near, far, direct}, [](exchange_time a, exchange_time b) { return a.seconds < b.seconds; });
  const double waiting =
      traffic.waits_for_device ? on_->device.copy_latency_seconds.value_or(0) : 0;
  const double seconds = slower.seconds + waiting + fill(2 * traffic.packed) +
                         copy(traffic.downloaded) + copy(traffic.uploaded);
  return {seconds, on_->device.is_gpu ? seconds : slower.can_hide};
}

bool prices::has_links_for(const rank_traffic& traffic) const {
  return !on_ || on_->on_node ||
         (traffic.near.messages() == 0 && (on_->between_gpus || traffic.direct.messages() == 0));
}

/// A tree up to one rank, and down again.
double prices::all_reduce() const {
  if (!on_) return 0;
  const auto over = [](const std::optional<machine::link>& link, int members) {
    return link ? 2 * std::ceil(std::log2(members)) * link->latency_seconds : 0;
  };
  return over(on_->on_node, placed_.ranks_per_node()) + over(on_->between_nodes, placed_.nodes());
}

double prices::value(double bytes) const {
  return fill(bytes) + copy(sizeof(double)) + all_reduce();
}

double prices::fill(double bytes) const {
  return on_ ? bytes / (on_->device.bytes_per_second.value_or(HUGE_VAL) * placed_.share()) : 0;
}

double prices::load(double bytes) const {
  return copy(bytes) + (on_ && on_->files ? bytes / on_->files->read_bytes_per_second : 0);
}

double prices::store(double bytes) const {
  return copy(bytes) + all_reduce() +
         (on_ && on_->files ? bytes / on_->files->write_bytes_per_second : 0);
}

} // namespace dcl::forecast
