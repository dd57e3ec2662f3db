// The place within a row becomes an axis of its own. The axes that do not choose the row are then
// projected away, which leaves a polygon of rows and places.
#include "runtime/planning/clauses/limited_values.hpp"

#include <cmath>
#include <numeric>

#include "runtime/planning/clauses/range_arithmetic.hpp"

namespace dcl::clauses {
namespace {

/// Copies that interleave add runs to each repeat of a slant, so past this, rows are cheaper.
constexpr int64_t most_interleaved = 32;
constexpr std::size_t most_projected_limits = 24;

affine position_along(int axis) {
  affine position;
  position.set_slope(axis, 1);
  return position;
}

/// The same limit on integers, with the least slopes.
affine reduced(affine limit) {
  int64_t common = 0;
  for_each_axis(limit.axes, [&](int axis) { common = std::gcd(common, limit.slope[axis]); });
  if (common <= 1) return limit;
  for_each_axis(limit.axes, [&](int axis) { limit.slope[axis] /= common; });
  limit.constant = floor_div(limit.constant, common);
  return limit;
}

/// Fourier-Motzkin elimination, which is exact on integers if one of each pair has a unit slope.
bool project_away(cell& shape, int axis) {
  range_arithmetic arithmetic(shape);
  affine to_end(shape.extent[axis] - 1);
  to_end.set_slope(axis, -1);
  std::vector<affine> lower{position_along(axis)};
  std::vector<affine> upper{to_end};
  std::vector<affine> kept;
  for (const affine& limit : shape.limits) {
    const int64_t slope = limit.slope[axis];
    (slope > 0 ? lower : slope < 0 ? upper : kept).push_back(reduced(limit));
  }
  for (const affine& low : lower) {
    for (const affine& high : upper) {
      if (low.slope[axis] != 1 && high.slope[axis] != -1) return false;
      const auto joined = low.slope[axis] == 1 ? arithmetic.add_scaled(high, -high.slope[axis], low)
                                               : arithmetic.add_scaled(low, low.slope[axis], high);
      if (!joined) return false;
      if (shape.range_of(*joined).first < 0) kept.push_back(*joined);
    }
  }
  shape.limits = std::move(kept);
  shape.extent[axis] = 1;
  return shape.limits.size() <= most_projected_limits;
}

/// Rows and places within limits, where a point stands for `unit` elements from
/// `origin + row * stride + place * unit` on.
struct polygon {
  /// `constant + by_row * row + by_place * place` is not negative.
  struct side {
    wide_int constant;
    int64_t by_row;
    int64_t by_place;
  };
  /// A place, as a function of the row.
  struct line {
    wide_int at;
    wide_int step;
  };

  std::vector<side> sides;
  int64_t rows = 1;
  int64_t origin = 0;
  int64_t stride = 0;
  int64_t unit = 1;

  /// The rows in which line `chosen` is the first of the greatest, or with `sign` -1 of the least.
  static span where_binding(const std::vector<line>& lines, const line& chosen, int sign,
                            span among) {
    for (const line& other : lines) {
      among = where_not_negative(sign * (chosen.at - other.at) - (&other < &chosen ? 1 : 0),
                                 sign * (chosen.step - other.step), among);
    }
    return among;
  }

  /// Adds row `first` and each `every`th after it, between which each side moves by whole places.
  void add_rows(int64_t first, int64_t every, named_elements& found) const {
    span taken{0, (rows - first + every - 1) / every};
    std::vector<line> begins;
    std::vector<line> ends;
    for (const auto& [constant, by_row, by_place] : sides) {
      const wide_int at = constant + wide_int{by_row} * first;
      const wide_int step = wide_int{by_row} * every;
      if (by_place > 0) begins.push_back({-floor_div_wide(at, by_place), -step / by_place});
      if (by_place < 0) ends.push_back({floor_div_wide(at, -by_place) + 1, step / -by_place});
      if (by_place == 0) taken = where_not_negative(at, step, taken);
    }
    for (const line& begin : begins) {
      for (const line& end : ends) {
        const line length{end.at - begin.at, end.step - begin.step};
        const span between = where_not_negative(
            length.at - 1, length.step,
            where_binding(ends, end, -1, where_binding(begins, begin, 1, taken)));
        if (between.empty()) continue;
        const auto edge_of = [&](const line& place) {
          const wide_int step = wide_int{stride} * every + place.step * unit;
          const wide_int at = origin + wide_int{stride} * first + place.at * unit;
          return regions::edge{static_cast<int64_t>(at + step * between.begin),
                               between.size() > 1 ? static_cast<int64_t>(step) : 0};
        };
        found.elements |= trapezoid(edge_of(begin), edge_of(end), between.size());
        const wide_int first_and_last =
            2 * length.at + length.step * (between.begin + between.end - 1);
        const wide_int points = first_and_last * between.size() / 2;
        found.mentions += static_cast<double>(points) * static_cast<double>(unit);
      }
    }
  }

  [[nodiscard]] std::optional<named_elements> elements() const {
    int64_t every = 1;
    for (const side& limit : sides) {
      if (limit.by_place == 0) continue;
      const int64_t own = std::abs(limit.by_place) / std::gcd(limit.by_place, limit.by_row);
      if (own > most_interleaved || std::lcm(every, own) > most_interleaved) return std::nullopt;
      every = std::lcm(every, own);
    }
    named_elements found;
    for (int64_t first = 0; first < std::min(every, rows); ++first) add_rows(first, every, found);
    return found;
  }
};

/// Adds the axis `place`, which goes along the runs in units, and takes from `start` the axes that
/// move a run by one unit. Those are returned.
std::optional<unsigned> add_place(cell& shape, int place, affine& start, const affine& more,
                                  int64_t unit) {
  affine first;
  for_each_axis(start.axes, [&](int axis) {
    if (std::abs(start.slope[axis]) != unit) return;
    first.set_slope(axis, start.slope[axis] / unit);
    start.set_slope(axis, 0);
  });
  first.constant = static_cast<int64_t>(-shape.range_of(first).first);
  start.constant -= first.constant * unit;
  range_arithmetic arithmetic(shape);
  const auto last = arithmetic.add_scaled(first, 1, more);
  if (!last) return std::nullopt;
  const wide_int places = shape.range_of(*last).second + 1;
  if (places < 1 || places > INT64_MAX) return std::nullopt;
  shape.extent[place] = static_cast<int64_t>(places);
  const auto from_first = arithmetic.add_scaled(position_along(place), -1, first);
  const auto to_last = arithmetic.add_scaled(*last, -1, position_along(place));
  if (!from_first || !to_last) return std::nullopt;
  shape.limits.insert(shape.limits.end(), {*from_first, *to_last});
  return first.axes;
}

bool add_copies(named_elements& found, std::vector<repetition> copies) {
  std::ranges::sort(copies, {}, [](repetition r) { return std::abs(r.stride); });
  int64_t room = found.elements.is_solid() ? INT64_MAX : most_interleaved;
  for (const auto [stride, times] : copies) {
    if (stride != 0 && std::abs(stride) < found.elements.bounds().size()) room /= times;
    if (room == 0) return false;
    found.elements = found.elements.repeated(stride, times);
    found.mentions *= static_cast<double>(times);
  }
  return true;
}

} // namespace

std::optional<named_elements> limited_values(const cell& over, const affine& start,
                                             const affine& more, std::vector<repetition> copies) {
  const int place = over.free_axis();
  if (place < 0) return std::nullopt;
  // Runs of one length that lie side by side are single points, in a larger unit.
  bool is_point = more.is_constant() && more.constant == 0;
  for_each_axis(more.is_constant() ? over.limited_axes() : 0, [&](int axis) {
    is_point = is_point || std::abs(start.slope[axis]) == more.constant + 1;
  });
  const int64_t unit = is_point ? more.constant + 1 : 1;

  cell shape = over;
  affine row_start = start;
  const auto moving = add_place(shape, place, row_start, is_point ? 0 : more, unit);
  if (!moving) return std::nullopt;
  const unsigned hidden = shape.limited_axes() & ~row_start.axes & ~(1U << place);
  bool is_exact = true;
  for_each_axis(hidden, [&](int axis) { is_exact = is_exact && project_away(shape, axis); });
  const unsigned row_axes = shape.limited_axes() & ~(1U << place);
  if (!is_exact || std::popcount(row_axes) > 1) return std::nullopt;

  polygon outline{{{0, 0, 1}, {shape.extent[place] - 1, 0, -1}}, 1, row_start.constant, 0, unit};
  const int row = std::countr_zero(row_axes);
  for (const affine& limit : shape.limits)
    outline.sides.push_back(
        {limit.constant, row_axes != 0 ? limit.slope[row] : 0, limit.slope[place]});
  for (int axis = 0; axis < most_axes; ++axis) {
    if (axis == row) {
      outline.rows = shape.extent[axis];
      outline.stride = row_start.slope[axis];
    } else if (axis != place && shape.extent[axis] > 1) {
      copies.push_back({row_start.slope[axis], shape.extent[axis]});
    }
  }
  std::optional<named_elements> found = outline.elements();
  if (!found || found->elements.empty()) return found;
  const bool names_each_once =
      hidden == 0 || (is_point && hidden == *moving && std::has_single_bit(hidden));
  if (!names_each_once) found->mentions = HUGE_VAL;
  return add_copies(*found, std::move(copies)) ? found : std::nullopt;
}

} // namespace dcl::clauses
