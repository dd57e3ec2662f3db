// What each work-item of a launch touches, as a list of cells in which that is affine.
#pragma once

#include "core/geometry.hpp"
#include "runtime/planning/clauses/cell.hpp"

namespace dcl::slices {

/// A larger box of groups has at least the elements of a smaller one.
class touches {
public:
  /// The cell's first three variables say where its work-items lie in the launch. Each touches
  /// `length` elements from `first` on.
  void add(const clauses::cell& over, const clauses::affine& first, int64_t length);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Forgets all that was added since it had this size.
  void truncate(std::size_t size);

  /// They may lie outside the buffer.
  [[nodiscard]] regions::region elements() const;
  [[nodiscard]] regions::region elements_of(const geometry& sizes, const group_box& groups) const;
  /// How often an element is named. If that is the number of elements, none is named twice.
  [[nodiscard]] double mentions() const;

private:
  /// The variables after the first three are where the runs start.
  struct cell_runs {
    clauses::cell over;
    std::vector<int64_t> lengths{};
  };

  std::vector<cell_runs> cells_;
  std::size_t size_ = 0;
};

inline bool is_same(const clauses::affine& a, const clauses::affine& b) {
  return a.constant == b.constant && a.slope == b.slope;
}

} // namespace dcl::slices
