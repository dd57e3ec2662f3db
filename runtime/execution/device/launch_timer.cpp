#include "runtime/execution/device/launch_timer.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <utility>

namespace dcl::device {
namespace {

/// About what it takes to wake a CPU device's threads, and to be woken by them.
constexpr double hand_over_seconds = 40e-6;
/// The work that may go by between two timings.
constexpr double seconds_between_timings = 1e-3;

} // namespace

launch_timer::kind& launch_timer::kind_of(const backend::kernel& launched, const std::string& name,
                                          double items) {
  // The exponent and two bits of the fraction: sizes within a quarter of each other.
  constexpr unsigned class_bits = 14;
  const std::size_t size_class = std::bit_cast<std::uint64_t>(items) >> (64 - class_bits);
  kind& found = kinds_[std::bit_cast<std::uintptr_t>(&launched) << class_bits | size_class];
  if (found.kernel == nullptr)
    found.kernel = &*totals_.try_emplace(name.empty() ? launched.about().name : name).first;
  return found;
}

void launch_timer::add_to_total(const counted_launch& launched) {
  trace::kernel_total& total = launched.of->kernel->second;
  ++total.launches;
  total.items += launched.work.items;
  total.groups += launched.work.groups;
}

void launch_timer::add_time(const counted_launch& launched, double seconds) {
  trace::kernel_total& total = launched.of->kernel->second;
  seconds *= launched.work.share_of_device;
  total.seconds += seconds;
  if (seconds <= launched.work.streaming_seconds) total.streaming_seconds += seconds;
}

double launch_timer::expected_seconds_of(const std::vector<counted_launch>& launches) {
  double seconds = 0;
  for (const counted_launch& next : launches) seconds += next.expected_seconds();
  return seconds;
}

launch_timer::timed_command& launch_timer::next_timed() {
  if (begun_ - ended_ == timed_.size()) collect_oldest();
  timed_command& next = timed_[begun_++ % timed_.size()];
  next.launches.clear();
  next.is_piece = next.is_inline = false;
  return next;
}

backend::event_ptr* launch_timer::count(kind& launched, const launch_work& work, bool is_piece) {
  const counted_launch counted{&launched, work};
  add_to_total(counted);
  if (launched.untimed_left > 0 && !times_all && !is_piece) {
    --launched.untimed_left;
    add_time(counted, counted.expected_seconds());
    return nullptr;
  }
  if (launched.seconds_per_item > 0) {
    launched.untimed_left =
        static_cast<int>(std::min(31.0, seconds_between_timings / counted.expected_seconds()));
  }
  launched.times_held = 0;
  const bool is_inline = launched.runs_inline && !is_piece;
  timed_command& next = next_timed();
  next.launches.push_back(counted);
  next.is_piece = is_piece;
  next.is_inline = is_inline;
  return &next.event;
}

bool launch_timer::is_short(const kind& launched, const launch_work& work) const {
  constexpr double least_seconds_to_time = 20e-6;
  constexpr int most_times_held = 240;
  const double seconds = launched.seconds_per_item * work.items;
  return !times_all && seconds > 0 && seconds < seconds_between_timings &&
         (seconds < least_seconds_to_time || launched.times_held < most_times_held);
}

void launch_timer::count_held(kind& launched, const launch_work& work) {
  const counted_launch& added = held_.emplace_back(counted_launch{&launched, work});
  add_to_total(added);
  held_seconds_ += added.expected_seconds();
  launched.untimed_left = 0;
  launched.times_held = std::min(launched.times_held, INT_MAX - 1) + 1;
}

backend::event_ptr* launch_timer::release_held(bool as_graph) {
  constexpr std::size_t most_untimed = 100;
  untimed_held_ += held_.size();
  untimed_seconds_ += std::exchange(held_seconds_, 0);
  backend::event_ptr* event = nullptr;
  if (untimed_held_ >= most_untimed || untimed_seconds_ >= 4 * seconds_between_timings) {
    untimed_held_ = 0;
    untimed_seconds_ = 0;
    timed_command& next = next_timed();
    event = &next.event;
    if (as_graph) {
      next.launches.swap(held_);
    } else {
      next.launches.push_back(held_.back());
      held_.pop_back();
    }
  }
  for (const counted_launch& untimed : held_) add_time(untimed, untimed.expected_seconds());
  held_.clear();
  return event;
}

void launch_timer::collect_oldest() {
  timed_command& oldest = timed_[ended_++ % timed_.size()];
  const backend::event_ptr event = std::move(oldest.event);
  // A launch that the driver refused has no event.
  if (!event) return;
  if (peers != nullptr) peers->attend(*event);
  const double seconds = seconds_of(*event);
  const bool is_alone = oldest.launches.size() == 1;
  const double scale = is_alone ? 0 : seconds / expected_seconds_of(oldest.launches);
  shares_.clear();
  for (const counted_launch& next : oldest.launches)
    shares_.push_back(is_alone ? seconds : scale * next.expected_seconds());
  for (std::size_t i = 0; i < shares_.size(); ++i) {
    const counted_launch& next = oldest.launches[i];
    add_time(next, shares_[i]);
    if (!oldest.is_piece && (is_alone || shares_[i] > 0))
      next.of->seconds_per_item = shares_[i] / next.work.items;
  }
  if (can_run_inline_ && !oldest.is_piece)
    choose_threads(*oldest.launches.front().of, seconds, oldest.is_inline);
}

void launch_timer::choose_threads(kind& launched, double seconds, bool was_inline) {
  // One slow run may be no more than a page fault or a kernel's compilation.
  constexpr int most_slow_runs = 3;
  if (was_inline) {
    launched.slow_inline_runs =
        seconds > launched.threaded_seconds + hand_over_seconds ? launched.slow_inline_runs + 1 : 0;
  } else {
    launched.threaded_seconds = seconds;
  }
  launched.runs_inline = launched.threaded_seconds < 2 * hand_over_seconds &&
                         launched.slow_inline_runs < most_slow_runs;
}

void launch_timer::collect_long() {
  constexpr double long_seconds = 0.01;
  while (begun_ - ended_ > 2) {
    const timed_command& oldest = timed_[ended_ % timed_.size()];
    const double seconds =
        oldest.is_piece || oldest.launches.size() > 1 ? 0 : expected_seconds_of(oldest.launches);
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
