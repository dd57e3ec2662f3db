#include "examples/support/adder.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace plain {
namespace {

constexpr std::int64_t lanes = 128;
constexpr std::int64_t most_groups = 128;

constexpr const char* source = R"(
kernel void add_up(global const double* terms, global double* totals, long count) {
  local double sums[LANES];
  const int lane = get_local_id(0);
  double sum = 0;
  for (long i = get_global_id(0); i < count; i += get_global_size(0)) sum += terms[i];
  sums[lane] = sum;
  for (int reach = LANES / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) sums[lane] += sums[lane + reach];
  }
  if (lane == 0) totals[get_group_id(0)] = sums[0];
})";

} // namespace

adder::adder(device& on) : device_(on), totals_(on.zeros(layout::of<double>({most_groups}))) {
  on.build(source, "-DLANES=" + std::to_string(lanes));
  add_up_ = on.find_kernel("add_up");
}

double adder::sum(const buffer& terms) const {
  const auto count = static_cast<std::int64_t>(terms.form.bytes() / sizeof(double));
  const std::int64_t groups = std::min(count / lanes + 1, most_groups);
  device_.launch(add_up_, {terms, totals_, count}, {groups * lanes}, {lanes});
  std::array<double, most_groups> totals{};
  device_.read(totals_.first(groups), totals.data());
  return std::accumulate(totals.begin(), totals.end(), 0.0);
}

} // namespace plain
