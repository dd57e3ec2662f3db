#include "runtime/execution/device/launch_timer.hpp"

#include <algorithm>
#include <bit>

namespace dcl::device {
namespace {

/// About what it takes to wake a CPU device's threads, and to be woken by them.
constexpr double hand_over_seconds = 40e-6;

void add_time(trace::kernel_total& total, const launch_work& work, double seconds) {
  seconds *= work.share_of_device;
  total.seconds += seconds;
  if (seconds <= work.streaming_seconds) total.streaming_seconds += seconds;
}

} // namespace

launch_timer::kind& launch_timer::kind_of(const backend::kernel& launched, const std::string& name,
                                          double items) {
  // The exponent and two bits of the fraction: sizes within a quarter of each other.
  const std::size_t size_class = std::bit_cast<std::uint64_t>(items) >> 50U;
  const std::size_t key = std::hash<const void*>()(&launched) * 1000003 + size_class;
  kind& found = kinds_[key % kinds_.size()];
  if (found.key != key) {
    const std::string shown = name.empty() ? launched.about().name : name;
    found = {key, &*totals_.try_emplace(shown).first};
  }
  return found;
}

backend::event_ptr* launch_timer::count(kind& launched, const launch_work& work, bool is_piece) {
  const double items = work.items;
  trace::kernel_total& total = launched.kernel->second;
  ++total.launches;
  total.items += items;
  total.groups += work.groups;
  if (launched.untimed_left > 0 && !times_all && !is_piece) {
    --launched.untimed_left;
    add_time(total, work, launched.seconds_per_item * items);
    return nullptr;
  }
  if (launched.seconds_per_item > 0) {
    launched.untimed_left =
        static_cast<int>(std::min(31.0, 1e-3 / (launched.seconds_per_item * items)));
  }
  const bool is_inline = launched.runs_inline && !is_piece;
  if (begun_ - ended_ == timed_.size()) collect_oldest();
  timed_launch& next = timed_[begun_++ % timed_.size()];
  next = {nullptr, is_piece ? 0 : launched.key, work, is_inline, &total};
  return &next.event;
}

void launch_timer::collect_oldest() {
  const timed_launch oldest = std::move(timed_[ended_++ % timed_.size()]);
  // A launch that the driver refused has no event.
  if (!oldest.event) return;
  const double seconds = seconds_of(*oldest.event);
  add_time(*oldest.total, oldest.work, seconds);
  kind& same = kinds_[oldest.key % kinds_.size()];
  if (oldest.key == 0 || same.key != oldest.key) return;
  same.seconds_per_item = seconds / oldest.work.items;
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
    const double seconds = kinds_[oldest.key % kinds_.size()].seconds_per_item * oldest.work.items;
    if (seconds > 0 && seconds < long_seconds) return;
    collect_oldest();
  }
}

double seconds_of(const backend::event& timed) {
  timed.synchronize();
  return timed.times().seconds();
}

void launch_timer::collect_all() {
  while (ended_ < begun_) collect_oldest();
}

} // namespace dcl::device
