#include "runtime/planning/clauses/cell.hpp"

#include <algorithm>

namespace dcl::clauses {

std::pair<wide_int, wide_int> cell::range_of(const affine& form) const {
  wide_int least = form.constant;
  wide_int most = form.constant;
  for_each_axis(form.axes, [&](int axis) {
    (form.slope[axis] < 0 ? least : most) += wide_int{form.slope[axis]} * (extent[axis] - 1);
  });
  return {least, most};
}

regions::region cell::values_of(const affine& form, int64_t length) const {
  std::vector<std::pair<int64_t, int64_t>> strides;
  for_each_axis(form.axes,
                [&](int axis) { strides.emplace_back(std::abs(form.slope[axis]), extent[axis]); });
  // From the shortest stride up, the copies usually lie side by side, and each axis is one section.
  std::ranges::sort(strides);
  const auto least = static_cast<int64_t>(range_of(form).first);
  regions::region values(span{least, least + length});
  for (const auto& [stride, times] : strides) values = values.repeated(stride, times);
  return values;
}

double cell::volume() const {
  double all = 1;
  for (const int64_t positions : extent) all *= static_cast<double>(positions);
  return all;
}

int cell::free_axis() const {
  const auto* const found = std::ranges::find(extent, 1);
  return found == extent.end() ? -1 : static_cast<int>(found - extent.begin());
}

int cell::shortest_axis(unsigned among) const {
  int shortest = std::countr_zero(among);
  for_each_axis(among, [&](int axis) {
    if (extent[axis] < extent[shortest]) shortest = axis;
  });
  return shortest;
}

unsigned cell::limited_axes() const {
  unsigned axes = 0;
  for (const affine& limit : limits) axes |= limit.axes;
  return axes;
}

bool cell::is_worth_limiting(unsigned axes) const {
  constexpr std::size_t most_limits = 6;
  constexpr int64_t least_extent = 8;
  return takes_limits && limits.size() < most_limits && extent[shortest_axis(axes)] >= least_extent;
}

std::optional<bool> cell::is_implied(const affine& form) const {
  for (const affine& limit : limits) {
    wide_int least_difference = wide_int{form.constant} - limit.constant;
    wide_int greatest_sum = wide_int{form.constant} + limit.constant;
    for_each_axis(form.axes | limit.axes, [&](int axis) {
      const wide_int slope = form.slope[axis];
      least_difference += std::min<wide_int>(slope - limit.slope[axis], 0) * (extent[axis] - 1);
      greatest_sum += std::max<wide_int>(slope + limit.slope[axis], 0) * (extent[axis] - 1);
    });
    if (least_difference >= 0 || greatest_sum < 0) return least_difference >= 0;
  }
  return std::nullopt;
}

bool cell::tighten() {
  while (!limits.empty()) {
    for (const affine& limit : limits) {
      if (range_of(limit).second < 0) return false;
      for_each_axis(limit.axes, [&](int axis) {
        affine rest = limit;
        rest.set_slope(axis, 0);
        const span kept =
            where_not_negative(range_of(rest).second, limit.slope[axis], {0, extent[axis]});
        narrow(axis, kept.begin, kept.size());
      });
    }
    std::erase_if(limits, [&](const affine& limit) { return range_of(limit).first >= 0; });
    if (std::ranges::all_of(limits,
                            [](const affine& limit) { return std::popcount(limit.axes) > 1; }))
      break;
  }
  return true;
}

void cell::narrow(int axis, int64_t first, int64_t count) {
  extent[axis] = count;
  const auto move = [&](affine& form) {
    form.constant = static_cast<int64_t>(form.constant + wide_int{form.slope[axis]} * first);
    if (count == 1) form.set_slope(axis, 0);
  };
  for (affine& form : variables) move(form);
  for (affine& limit : limits) move(limit);
}

void cell::tile(int axis, int64_t size) {
  const int within = free_axis();
  extent[within] = size;
  extent[axis] /= size;
  const auto spread = [&](affine& form) {
    form.set_slope(within, form.slope[axis]);
    form.set_slope(axis, form.slope[axis] * size);
  };
  for (affine& form : variables) spread(form);
  for (affine& limit : limits) spread(limit);
}

} // namespace dcl::clauses
