#include "runtime/platform/sensors/sensor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace dcl::sensors {
namespace {

/// No device draws this much, so a counter that seems to has been set anew.
constexpr double most_watts = 1e4;
/// Nor does one draw nothing for this long.
constexpr double longest_stillness = 2;

} // namespace

sensor::sensor(facts about, std::vector<channel> channels) : about_(std::move(about)) {
  for (channel& each : channels) {
    const double first = each.read();
    readings_.push_back({std::move(each), first, read_at_});
  }
}

double sensor::gain_of(const reading& before, double value, double seconds) const {
  if (before.from.is_gauge) return (before.last + value) / 2 * seconds;
  const double gain = value - before.last + (value < before.last ? before.from.wraps_at : 0);
  // A counter moves in steps, so a short time may see a whole one.
  if (gain < 0 || gain > most_watts * std::max(seconds, 1.0))
    throw sensor_fault(fmt::format("the {} counter was reset", about_.name));
  return gain;
}

double sensor::joules() {
  const double seconds = seconds_since(std::exchange(read_at_, clock::now()));
  for (reading& each : readings_) {
    const double value = each.from.read();
    const double gain = gain_of(each, value, seconds);
    joules_ += gain;
    each.last = value;
    if (gain > 0) each.changed = read_at_;
    if (seconds_since(each.changed) > longest_stillness)
      throw sensor_fault(fmt::format("the {} counter stands still", about_.name));
  }
  return joules_;
}

} // namespace dcl::sensors
