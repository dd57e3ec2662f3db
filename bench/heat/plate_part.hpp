// One rank's rows of the plate, with a ghost row towards each neighbour.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>

#include "bench/support/baseline.hpp"

namespace by_hand {

constexpr float alpha = 0.2F;

/// A kernel for the whole plate runs on a part as it is, if it uses its row's number only to find
/// the plate's first and last rows. Those never change, so they are seeded in both buffers and
/// never launched, and no launched row has either number within its part.
struct plate_part {
  plate_part(const settings& given, int rank)
      : n(given.n),
        has_above(rank > 0),
        has_below(rank + 1 < given.ranks),
        top(has_above ? 1 : 0),
        bottom(top + given.start_of(rank + 1, n) - given.start_of(rank, n) - 1),
        first_in_plate(given.start_of(rank, n) - top) {
    if (n < 3 * given.ranks) throw std::runtime_error("each rank needs three rows or more");
  }

  [[nodiscard]] int held_rows() const { return bottom + (has_below ? 2 : 1); }
  /// From row 1.
  [[nodiscard]] int launched_rows() const { return held_rows() - 2; }
  [[nodiscard]] std::size_t bytes(int rows) const { return sizeof(float) * n * rows; }

  /// For a CPU. Left to itself, PoCL may choose groups of 8 items, which it does not vectorise.
  [[nodiscard]] int group_width() const {
    int width = std::min(n, 4096);
    while (n % width != 0) --width;
    return width;
  }

  /// Gives the held rows the values of seed.cl.
  void seed(void* rows) const {
    auto* cell = static_cast<float*>(rows);
    for (std::uint32_t y = first_in_plate; y < 0U + first_in_plate + held_rows(); ++y) {
      for (std::uint32_t x = 0; x < 0U + n; ++x)
        *cell++ =
            std::bit_cast<float>(0x3f800000U | (x * 2654435761U + 1) * (y * 2246822519U + 3) >> 9);
    }
  }

  int n;
  bool has_above;
  bool has_below;
  /// The first and last of its own rows, among those that it holds.
  int top;
  int bottom;
  int first_in_plate;
};

} // namespace by_hand
