#include "runtime/meta/cell.hpp"

#include <algorithm>

namespace dcl {

std::pair<wide_int, wide_int> cell::range_of(const affine& form) const {
  wide_int least = form.constant;
  wide_int most = form.constant;
  for_each_axis(form.axes, [&](int axis) {
    (form.slope[axis] < 0 ? least : most) += wide_int{form.slope[axis]} * (extent[axis] - 1);
  });
  return {least, most};
}

region cell::values_of(const affine& form, int64_t length) const {
  std::vector<std::pair<int64_t, int64_t>> strides;
  for_each_axis(form.axes,
                [&](int axis) { strides.emplace_back(std::abs(form.slope[axis]), extent[axis]); });
  // From the shortest stride up, the copies usually lie side by side, and each axis is one window.
  std::ranges::sort(strides);
  const auto least = static_cast<int64_t>(range_of(form).first);
  region values(span{least, least + length});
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

void cell::narrow(int axis, int64_t first, int64_t count) {
  extent[axis] = count;
  for (affine& form : variables) {
    form.constant = static_cast<int64_t>(form.constant + wide_int{form.slope[axis]} * first);
    if (count == 1) form.set_slope(axis, 0);
  }
}

void cell::tile(int axis, int64_t size) {
  const int within = free_axis();
  extent[within] = size;
  extent[axis] /= size;
  for (affine& form : variables) {
    form.set_slope(within, form.slope[axis]);
    form.set_slope(axis, form.slope[axis] * size);
  }
}

} // namespace dcl
