#include "runtime/execution/kernels/row_groups.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace dcl::kernels {
namespace {

/// A warp, and enough to fill a CPU's vectors.
constexpr int64_t least_width = 32;

row_groups for_gpu(int64_t row, int64_t widest) {
  constexpr int64_t width = 128;
  if (row <= widest || row % least_width == 0 || widest < width) return {};
  for (int64_t divisor = widest; divisor >= 2 * least_width; --divisor) {
    if (row % divisor == 0) return {};
  }
  return {width, row % width, row % width};
}

/// PoCL compiles a kernel anew for each shape of group, so these depend little on the part.
row_groups for_cpu(int64_t row, int64_t widest) {
  if (std::min(row, widest) < least_width) return {};
  if (row <= widest) return {row};
  const int64_t rest = row % least_width;
  const auto power_of_two =
      static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(widest)));
  return {std::gcd(row - rest, power_of_two), rest};
}

} // namespace

row_groups groups_for(const backend::device_info& on, int64_t widest, const group_box& items) {
  const int64_t row = items.along[0].size();
  if (on.can.has_warps) return for_gpu(row, std::min<int64_t>(widest, 256));
  if (on.compute_units == 1) return for_cpu(row, widest);
  constexpr int64_t groups_for_each_core = 4;
  return for_cpu(row, std::min(widest, items.count() / (groups_for_each_core * on.compute_units)));
}

} // namespace dcl::kernels
