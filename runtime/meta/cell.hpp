// The values that range arithmetic works on.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "runtime/regions/region.hpp"

namespace dcl {

constexpr int most_axes = 10;

/// `constant` plus, for each axis of a cell, a slope times the position along it.
struct affine {
  affine(int64_t value = 0) : constant(value) {}

  [[nodiscard]] bool is_constant() const { return axes == 0; }
  void set_slope(int axis, int64_t value) {
    slope[axis] = value;
    axes = value != 0 ? axes | (1U << axis) : axes & ~(1U << axis);
  }

  int64_t constant;
  /// A bit for each slope that is not 0.
  unsigned axes = 0;
  std::array<int64_t, most_axes> slope{};
};

template <typename Visit>
void for_each_axis(unsigned axes, Visit&& visit) {
  for (; axes != 0; axes &= axes - 1) visit(std::countr_zero(axes));
}

/// How to divide a cell in which an expression is not affine.
struct refinement {
  enum class kind : std::uint8_t {
    cut,  ///< In two, before position `size`.
    each, ///< Into one cell for each position.
    tile  ///< Into tiles of `size`, with a new axis for the place in a tile, and the rest.
  };
  kind how = kind::each;
  int axis = 0;
  int64_t size = 0;
};

/// A box of evaluations of a meta-function, over which each of its variables is affine.
struct cell {
  explicit cell(int variable_count) : variables(variable_count) { extent.fill(1); }

  /// The least and greatest value, both of which are taken.
  [[nodiscard]] std::pair<wide_int, wide_int> range_of(const affine& form) const;
  /// Every value of `form`, and the `length - 1` integers after each.
  [[nodiscard]] region values_of(const affine& form, int64_t length) const;
  [[nodiscard]] double volume() const;
  /// An axis that is not in use, or -1.
  [[nodiscard]] int free_axis() const;
  [[nodiscard]] int shortest_axis(unsigned among) const;

  /// Keeps only `count` positions of an axis, from `first` on.
  void narrow(int axis, int64_t first, int64_t count);
  /// Keeps the whole tiles of an axis, which then counts tiles. There is a free axis.
  void tile(int axis, int64_t size);

  /// 1 for an axis that is not in use.
  std::array<int64_t, most_axes> extent{};
  std::vector<affine> variables;
};

} // namespace dcl
