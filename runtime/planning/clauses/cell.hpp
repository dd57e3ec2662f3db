// The values that range arithmetic works on, each for a box of work-items at once.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "runtime/planning/regions/region.hpp"

namespace dcl::clauses {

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
    tile, ///< Into tiles of `size`, with a new axis for the place in a tile, and the rest.
    sides ///< Into the points at which `boundary` is negative, and the others.
  };
  kind how = kind::each;
  int axis = 0;
  int64_t size = 0;
  affine boundary{};
};

/// A box of evaluations of a meta-function, over which each of its variables is affine. Limits
/// may slice corners off the box.
struct cell {
  explicit cell(int variable_count) : variables(variable_count) { extent.fill(1); }

  /// The least and greatest value in the box, both of which are taken.
  [[nodiscard]] std::pair<wide_int, wide_int> range_of(const affine& form) const;
  /// Every value of `form` in the box, and the `length - 1` integers after each.
  [[nodiscard]] regions::region values_of(const affine& form, int64_t length) const;
  [[nodiscard]] double volume() const;
  /// An axis that is not in use, or -1.
  [[nodiscard]] int free_axis() const;
  [[nodiscard]] int shortest_axis(unsigned among) const;

  [[nodiscard]] unsigned limited_axes() const;
  /// Whether a limit on these axes is allowed, and is likely to cost less than visiting one.
  [[nodiscard]] bool is_worth_limiting(unsigned axes) const;
  /// Whether `form` is at least 0, if one of the limits settles that.
  [[nodiscard]] std::optional<bool> is_implied(const affine& form) const;
  /// Shrinks the box towards its limits, and drops those that it then meets, so that any which is
  /// left has two axes or more. False if that shows the cell to be empty.
  bool tighten();

  /// Keeps only `count` positions of an axis, from `first` on.
  void narrow(int axis, int64_t first, int64_t count);
  /// Keeps the whole tiles of an axis, which then counts tiles. There is a free axis.
  void tile(int axis, int64_t size);

  /// 1 for an axis that is not in use.
  std::array<int64_t, most_axes> extent{};
  std::vector<affine> variables;
  /// Only the points at which none of these is negative belong to the cell.
  std::vector<affine> limits;
  bool takes_limits = false;
};

} // namespace dcl::clauses
