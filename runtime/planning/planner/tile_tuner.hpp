// The search for the size of a GPU's tiles. A cache's size says little, since kernels differ in how
// much of it they can use, and a tile that is a little too large gains nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace dcl::planner {

/// For one kind of run of steps. It tries each size on some runs, and then keeps the fastest.
class tile_tuner {
public:
  explicit tile_tuner(std::int64_t guess) : guess_(guess) { seconds_.fill(HUGE_VAL); }

  [[nodiscard]] bool is_trying() const { return tried_ < trials.size(); }

  /// For the next run. 0 stands for no tiles.
  [[nodiscard]] std::int64_t tile_bytes() const {
    const auto fastest = std::ranges::min_element(seconds_) - seconds_.begin();
    return std::llround(static_cast<double>(guess_) * trials[is_trying() ? tried_ : fastest]);
  }

  /// While it is trying, the time of the run that had `tile_bytes`.
  void note(double seconds) {
    // Tiles are many launches, and must earn them.
    constexpr double handicap = 1.02;
    seconds_[tried_] = seconds * (trials[tried_] > 0 ? handicap : 1);
    ++tried_;
  }

private:
  /// As multiples of the guess. The first two runs also pay for builds and for graphs.
  static constexpr std::array trials{1.0, 0.0, 1.0, 0.0, 1.1, 0.85, 0.6};

  std::int64_t guess_;
  std::array<double, trials.size()> seconds_{};
  std::size_t tried_ = 0;
};

} // namespace dcl::planner
