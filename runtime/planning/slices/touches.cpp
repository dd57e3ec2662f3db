#include "runtime/planning/slices/touches.hpp"

#include <algorithm>

#include "runtime/planning/clauses/range_arithmetic.hpp"
#include "runtime/planning/regions/region_builder.hpp"
#include "runtime/planning/slices/element_marks.hpp"

namespace dcl::slices {
namespace {

constexpr int positions = 3;

/// Regions that lie in one another's gaps, as tiles do, are slow to unite. So where there are many,
/// those with few rows go into a bitmap.
class run_union {
public:
  explicit run_union(std::size_t runs) : marks_rows_(runs > 64) {}

  void add(const clauses::cell& over, const std::vector<int64_t>& lengths) {
    for (std::size_t run = 0; run < lengths.size(); ++run) {
      const clauses::affine& first = over.variables[positions + run];
      if (!marks_rows_ || !mark(over, first, lengths[run]))
        others_.add(over.values_of(first, lengths[run]));
    }
  }

  regions::region finish() {
    others_.add(marks_.marked());
    return others_.finish();
  }

private:
  struct repetition {
    int64_t step = 0;
    int64_t count = 0;
  };

  /// False if the rows are too many or too long.
  bool mark(const clauses::cell& over, const clauses::affine& first, int64_t length) {
    constexpr int64_t most_rows = 64;
    const auto [least, most] = over.range_of(first);
    if (least < 0 || most > INT64_MAX / 4 || length > element_marks::longest_run) return false;
    axes_.clear();
    clauses::for_each_axis(first.axes, [&](int axis) {
      axes_.push_back({std::abs(first.slope[axis]), over.extent[axis]});
    });
    std::ranges::sort(axes_, {}, &repetition::step);
    starts_.assign(1, static_cast<int64_t>(least));
    for (const auto [step, count] : axes_) {
      const int64_t rows = std::ssize(starts_);
      if (step <= length) {
        length += step * (count - 1);
      } else if (count > most_rows / rows) {
        return false;
      } else {
        for (int64_t at = 0; at < rows * (count - 1); ++at) starts_.push_back(starts_[at] + step);
      }
    }
    if (length > element_marks::longest_run) return false;
    for (const int64_t start : starts_) marks_.mark({start, start + length});
    return true;
  }

  bool marks_rows_;
  element_marks marks_;
  regions::region_union others_;
  std::vector<repetition> axes_;
  std::vector<int64_t> starts_;
};

/// Empty if the cell must be divided to tell.
std::optional<bool> is_within(const clauses::cell& over, const std::array<span, positions>& items,
                              clauses::range_arithmetic& arithmetic) {
  for (int d = 0; d < positions; ++d) {
    const auto [least, most] = over.range_of(over.variables[d]);
    if (most < items.at(d).begin || least >= items.at(d).end) return false;
  }
  for (int d = 0; d < positions; ++d) {
    if (!arithmetic.less_or_equal(items.at(d).begin, over.variables[d]) ||
        !arithmetic.less_or_equal(over.variables[d], items.at(d).end - 1))
      return std::nullopt;
  }
  return true;
}

} // namespace

void touches::add(const clauses::cell& over, const clauses::affine& first, int64_t length) {
  const auto place = std::span(over.variables).first(positions);
  if (cells_.empty() || cells_.back().over.extent != over.extent ||
      !std::ranges::equal(place, std::span(cells_.back().over.variables).first(positions),
                          is_same)) {
    clauses::cell& added = cells_.emplace_back(cell_runs{clauses::cell(0)}).over;
    added.extent = over.extent;
    added.variables.assign(place.begin(), place.end());
  }
  // The two arms of a branch on data often touch the same.
  constexpr std::size_t most_compared = 64;
  auto& [same_cell, lengths] = cells_.back();
  for (std::size_t run = lengths.size() - std::min(lengths.size(), most_compared);
       run < lengths.size(); ++run) {
    if (lengths[run] == length && is_same(same_cell.variables[positions + run], first)) return;
  }
  same_cell.variables.push_back(first);
  lengths.push_back(length);
  ++size_;
}

void touches::truncate(std::size_t size) {
  for (; size_ > size; --size_) {
    cells_.back().over.variables.pop_back();
    cells_.back().lengths.pop_back();
    if (cells_.back().lengths.empty()) cells_.pop_back();
  }
}

regions::region touches::elements() const {
  run_union all(size_);
  for (const auto& [over, lengths] : cells_) all.add(over, lengths);
  return all.finish();
}

regions::region touches::elements_of(const geometry& sizes, const group_box& groups) const {
  if (groups.empty()) return {};
  std::array<span, positions> items;
  for (int d = 0; d < positions; ++d)
    items.at(d) = {groups.along[d].begin * sizes.local[d], groups.along[d].end * sizes.local[d]};

  run_union all(size_);
  std::vector<clauses::cell> pieces;
  const auto sort_out = [&](const clauses::cell& over, const std::vector<int64_t>& lengths) {
    clauses::range_arithmetic arithmetic(over);
    if (const std::optional<bool> inside = is_within(over, items, arithmetic))
      return *inside ? all.add(over, lengths) : void();
    const auto [how, axis, size, boundary] = *arithmetic.needed;
    const int64_t before = how == clauses::refinement::kind::cut ? size : over.extent[axis] / 2;
    pieces.emplace_back(over).narrow(axis, 0, before);
    pieces.emplace_back(over).narrow(axis, before, over.extent[axis] - before);
  };
  for (const auto& [over, lengths] : cells_) {
    sort_out(over, lengths);
    while (!pieces.empty()) {
      const clauses::cell next = std::move(pieces.back());
      pieces.pop_back();
      sort_out(next, lengths);
    }
  }
  return all.finish();
}

double touches::mentions() const {
  double all = 0;
  for (const auto& [over, lengths] : cells_) {
    for (const int64_t length : lengths) all += over.volume() * static_cast<double>(length);
  }
  return all;
}

} // namespace dcl::slices
