// Exact sets of elements, counted in a buffer's memory order.
#pragma once

#include <memory>
#include <vector>

#include "runtime/planning/regions/slant.hpp"

namespace dcl::regions {

/// A set of integers, held as a sorted list of sections. A section is solid, shows a slant, or
/// shows a pattern that repeats, and a pattern is again a region. So rows, columns, boxes, planes,
/// strides, diagonals, butterflies and triangles take a few sections whatever their size, and any
/// other set takes one for each run.
class region {
public:
  /// With a pattern, holds each x of the section for which `x mod period` is in the pattern. The
  /// phase does not depend on the section, so clipping is free, and equal periods combine directly.
  /// With a slant instead, holds the slant's members, and has its period.
  /// In a region, a section's first and last elements are members.
  struct section {
    int64_t begin = 0;
    int64_t end = 0;
    int64_t period = 0;
    std::shared_ptr<const region> pattern{};
    std::shared_ptr<const slant> slanted{};

    [[nodiscard]] bool is_solid() const { return period == 0; }
  };

  region() = default;
  region(span solid);

  [[nodiscard]] bool empty() const { return sections_.empty(); }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] span bounds() const {
    return empty() ? span{} : span{sections_.front().begin, sections_.back().end};
  }
  [[nodiscard]] bool is_solid() const { return count_ == bounds().size(); }
  [[nodiscard]] const std::vector<section>& sections() const { return sections_; }

  [[nodiscard]] region clipped(span to) const;
  [[nodiscard]] region shifted(int64_t by) const;
  /// The union of `times` copies, each `stride` after the last. The stride may be 0 or negative.
  [[nodiscard]] region repeated(int64_t stride, int64_t times) const;

  /// The least member that is not below `from`, or the end of the bounds.
  [[nodiscard]] int64_t first_from(int64_t from) const;
  [[nodiscard]] int64_t count_below(int64_t limit) const;

private:
  friend class region_builder;

  std::vector<section> sections_;
  int64_t count_ = 0;
};

region operator|(const region& a, const region& b);
region operator&(const region& a, const region& b);
region operator-(const region& a, const region& b);
inline region& operator|=(region& a, const region& b) { return a = a | b; }
inline region& operator-=(region& a, const region& b) { return a = a - b; }
/// The same members, however each is held.
bool operator==(const region& a, const region& b);
bool meet(const region& a, const region& b);

/// Every `row * row_size + column`. `columns` lies within `row_size`.
region product(const region& rows, const region& columns, int64_t row_size);
/// The union of `rows` runs, none of them empty, from `begin` to `end`. They may overlap, and the
/// steps may be 0 or negative.
region trapezoid(edge begin, edge end, int64_t rows);

} // namespace dcl::regions
