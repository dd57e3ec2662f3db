// The language's integer operations on every point of a cell at once.
#pragma once

#include <optional>

#include "core/operations.hpp"
#include "runtime/planning/clauses/cell.hpp"

namespace dcl::clauses {

/// Each result is exact. Where it would not be affine, it is empty, and `needed` says how to divide
/// the cell. Dividing again and again always ends, at worst in single points, and so an overflow is
/// reported with the very values that cause it.
class range_arithmetic {
public:
  using result = std::optional<affine>;

  explicit range_arithmetic(const cell& over) : cell_(over) {}

  result apply(operation applied, const affine& a, const affine& b);
  /// `a + factor * b`.
  result add_scaled(const affine& a, int64_t factor, const affine& b);
  result floor_quotient(const affine& a, int64_t divisor);
  result floor_remainder(const affine& a, int64_t divisor);
  std::optional<bool> less_or_equal(const affine& a, const affine& b);
  std::optional<bool> equal(const affine& a, const affine& b);

  /// These ask for a division, and return nothing.
  std::nullopt_t visit_each(unsigned axes);
  std::nullopt_t halve(unsigned axes);

  std::optional<refinement> needed;

private:
  std::nullopt_t separate_signs(const affine& form);
  result choose(std::optional<bool> condition, const affine& yes, const affine& no);
  result truncated_quotient(const affine& a, int64_t divisor);
  result masked(const affine& a, int64_t mask);
  result bitwise(operation applied, const affine& a, const affine& b);
  result by_constant(operation applied, const affine& a, int64_t b);

  const cell& cell_;
};

} // namespace dcl::clauses
