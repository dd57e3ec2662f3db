#include "runtime/devices/launch_timer.hpp"

#include <algorithm>
#include <bit>

namespace dcl {
namespace {

/// About what it takes to wake a CPU device's threads, and to be woken by them.
constexpr double hand_over_seconds = 40e-6;

} // namespace

launch_timer::kind& launch_timer::kind_of(const cl::Kernel& launched, const std::string& name,
                                          double items) {
  // The exponent and two bits of the fraction: sizes within a quarter of each other.
  const std::size_t size_class = std::bit_cast<std::uint64_t>(items) >> 50U;
  const std::size_t key = std::hash<cl_kernel>()(launched()) * 1000003 + size_class;
  kind& found = kinds_[key % kinds_.size()];
  if (found.key != key) {
    const std::string shown = name.empty() ? launched.getInfo<CL_KERNEL_FUNCTION_NAME>() : name;
    found = {key, &*totals_.try_emplace(shown).first};
  }
  return found;
}

cl::Event* launch_timer::count(kind& launched, double items) {
  kernel_total& total = launched.kernel->second;
  ++total.launches;
  total.items += items;
  if (launched.untimed_left > 0 && !times_all) {
    --launched.untimed_left;
    total.seconds += launched.seconds_per_item * items;
    return nullptr;
  }
  if (launched.seconds_per_item > 0) {
    launched.untimed_left =
        static_cast<int>(std::min(31.0, 1e-3 / (launched.seconds_per_item * items)));
  }
  const bool is_inline = launched.runs_inline;
  if (begun_ - ended_ == timed_.size()) collect_oldest();
  timed_launch& next = timed_[begun_++ % timed_.size()];
  next = {cl::Event(), launched.key, items, is_inline, &total};
  return &next.event;
}

void launch_timer::collect_oldest() {
  const timed_launch oldest = std::move(timed_[ended_++ % timed_.size()]);
  check(oldest.event.wait(), "running a kernel");
  const double seconds =
      1e-9 * static_cast<double>(oldest.event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                 oldest.event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
  oldest.total->seconds += seconds;
  kind& same = kinds_[oldest.key % kinds_.size()];
  if (same.key != oldest.key) return;
  same.seconds_per_item = seconds / oldest.items;
  if (!can_run_inline_) return;

  // One slow run may be no more than a page fault or a kernel's compilation.
  constexpr int most_slow_runs = 3;
  if (oldest.is_inline) {
    same.slow_inline_runs =
        seconds > same.threaded_seconds + hand_over_seconds ? same.slow_inline_runs + 1 : 0;
  } else {
    same.threaded_seconds = seconds;
  }
  same.runs_inline =
      same.threaded_seconds < 2 * hand_over_seconds && same.slow_inline_runs < most_slow_runs;
}

void launch_timer::collect_long() {
  constexpr double long_seconds = 0.01;
  while (begun_ - ended_ > 2) {
    const timed_launch& oldest = timed_[ended_ % timed_.size()];
    const double seconds = kinds_[oldest.key % kinds_.size()].seconds_per_item * oldest.items;
    if (seconds > 0 && seconds < long_seconds) return;
    collect_oldest();
  }
}

double launch_timer::busy_seconds() const {
  double seconds = 0;
  for (const auto& [name, total] : totals_) seconds += total.seconds;
  return seconds;
}

void launch_timer::collect_all() {
  while (ended_ < begun_) collect_oldest();
}

} // namespace dcl
