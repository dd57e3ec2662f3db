// How long the foreground can be relied on to stay away.
#pragma once

#include <algorithm>
#include <deque>

namespace dcl::background {

/// In seconds, for slices that nothing waits behind.
constexpr double long_slice = 0.02;

/// A pause is shorter than all those that are remembered less than once in a hundred times, if
/// their lengths come in no order. So slices that end within `sure_seconds` leave the 99th
/// percentile be.
class pause_record {
public:
  void add(double seconds) {
    if (recent_.size() == remembered) recent_.pop_front();
    recent_.push_back(seconds);
  }

  [[nodiscard]] double sure_seconds() const {
    return recent_.size() < fewest ? 0 : std::ranges::min(recent_);
  }

private:
  static constexpr std::size_t remembered = 128;
  static constexpr std::size_t fewest = 3;
  std::deque<double> recent_;
};

/// Many pauses end at once, or as soon as a slice gives up their core. Those are not recorded, and
/// for so long every pause gets the shortest slices.
inline double fleeting_seconds(double shortest) { return 3 * shortest; }

/// The time for the slices that start `elapsed` into a pause.
inline double slice_seconds(double shortest, double sure, double elapsed) {
  // A slice may take longer than was expected.
  constexpr double part_of_rest = 0.6;
  return elapsed < fleeting_seconds(shortest)
             ? shortest
             : std::max(shortest, std::min(part_of_rest * (sure - elapsed), long_slice));
}

} // namespace dcl::background
