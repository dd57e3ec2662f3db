#include "runtime/platform/trace/phases.hpp"

#include <algorithm>

namespace dcl::trace {
namespace {

constexpr int intervals = 24;
/// On common networks, a message of this size takes about twice as long as an empty one.
constexpr double small_message = 64 << 10;

constexpr std::array counters{&progress_sample::kernel_seconds, &progress_sample::streaming_seconds,
                              &progress_sample::wait_seconds,   &progress_sample::io_seconds,
                              &progress_sample::host_seconds,   &progress_sample::messages,
                              &progress_sample::bytes_sent};

double& part_of(phase& of, bound cause) { return of.seconds.at(static_cast<std::size_t>(cause)); }

/// A kernel is counted when its end is noticed. It ran before that, and no faster than the clock.
void spread_back(std::vector<progress_sample>& samples) {
  for (std::size_t i = samples.size() - 1; i > 1; --i) {
    const progress_sample& later = samples[i];
    progress_sample& earlier = samples[i - 1];
    const double ran = later.kernel_seconds - earlier.kernel_seconds;
    const double excess = ran - (later.at - earlier.at);
    if (excess <= 0) continue;
    earlier.streaming_seconds +=
        (later.streaming_seconds - earlier.streaming_seconds) * excess / ran;
    earlier.kernel_seconds += excess;
  }
}

progress_sample sample_at(const std::vector<progress_sample>& samples, double at) {
  const auto after = std::ranges::upper_bound(samples, at, {}, &progress_sample::at);
  if (after == samples.end()) return samples.back();
  progress_sample found = after[-1];
  const double part = (at - found.at) / (after->at - found.at);
  for (const auto counter : counters) found.*counter += part * ((*after).*counter - found.*counter);
  return found;
}

/// One thing may hide another, so kernels take their time first, then files, and then waiting.
phase interval_of(const std::vector<std::vector<progress_sample>>& ranks, double begin,
                  double end) {
  const auto count = static_cast<double>(ranks.size());
  phase found{begin, end};
  progress_sample mean;
  double most_work = 0;
  for (const std::vector<progress_sample>& samples : ranks) {
    progress_sample own = sample_at(samples, end);
    const progress_sample before = sample_at(samples, begin);
    for (const auto counter : counters)
      own.*counter = std::max(own.*counter - before.*counter, 0.0);
    double left = end - begin;
    for (double* part :
         {&own.kernel_seconds, &own.io_seconds, &own.wait_seconds, &own.host_seconds})
      left -= * part = std::min(*part, left);
    own.streaming_seconds = std::min(own.streaming_seconds, own.kernel_seconds);
    most_work = std::max(most_work, own.kernel_seconds + own.io_seconds);
    for (const auto counter : counters) mean.*counter += own.*counter / count;
  }
  const double work = mean.kernel_seconds + mean.io_seconds;
  const double uneven = std::clamp(most_work - work, 0.0, mean.wait_seconds);
  (mean.bytes_sent > small_message * mean.messages ? found.volume_seconds : found.delay_seconds) =
      mean.wait_seconds - uneven;
  found.host_seconds = mean.host_seconds;
  part_of(found, bound::compute) = mean.kernel_seconds - mean.streaming_seconds;
  part_of(found, bound::memory) = mean.streaming_seconds;
  part_of(found, bound::transfer) = mean.io_seconds + found.volume_seconds;
  part_of(found, bound::imbalance) = uneven;
  part_of(found, bound::latency) =
      std::max(end - begin - work - uneven - found.volume_seconds, 0.0);
  return found;
}

void extend(phase& earlier, const phase& later) {
  earlier.end = later.end;
  for (std::size_t i = 0; i < earlier.seconds.size(); ++i)
    earlier.seconds.at(i) += later.seconds.at(i);
  earlier.volume_seconds += later.volume_seconds;
  earlier.delay_seconds += later.delay_seconds;
  earlier.host_seconds += later.host_seconds;
}

} // namespace

void progress_log::add(const progress_sample& now) {
  constexpr std::size_t most_samples = 128;
  if (samples_.size() == most_samples) {
    interval_ = std::max(2 * interval_, 2 * now.at / most_samples);
    std::vector<progress_sample> fewer{samples_.front()};
    for (const progress_sample& next : samples_) {
      if (next.at >= fewer.back().at + interval_) fewer.push_back(next);
    }
    samples_ = std::move(fewer);
  }
  samples_.push_back(now);
  next_ = now.at + interval_;
}

bound phase::bound_by() const {
  const auto* first = seconds.begin();
  const auto* losses = first + static_cast<int>(bound::transfer);
  const auto* worst = std::max_element(losses, seconds.end());
  return static_cast<bound>(
      (*worst >= (end - begin) / 4 ? worst : std::max_element(first, losses)) - first);
}

std::string phase::advice() const {
  const bound cause = bound_by();
  const double half = seconds.at(static_cast<std::size_t>(cause)) / 2;
  switch (cause) {
    case bound::compute: return "Use more ranks or faster devices, and try `dcl tune`.";
    case bound::memory:
      return "Move fewer bytes: use narrower types, or join kernels that pass over the same data. "
             "More nodes help, and more ranks on one node may not.";
    case bound::transfer:
      return volume_seconds > half ? "Narrow the clauses that `dcl plan` names, use `overwrites` "
                                     "where old values are "
                                     "not needed, or use fewer nodes."
                                   : "Load, store, feed and read less or less often, and put "
                                     "stores in a `background` "
                                     "block.";
    case bound::latency:
      if (host_seconds > half)
        return "The devices wait for the host's own code. Read results after that code, so that it "
               "runs beside the launch, or give them a `background` block meanwhile.";
      return delay_seconds > half ? "Take sums less often, and give each rank more work with fewer "
                                    "ranks or a larger "
                                    "problem."
                                  : "Give each launch more work: use larger batches, or join "
                                    "kernels that follow one "
                                    "another.";
    case bound::imbalance: break;
  }
  return "Leave out --fixed-plan, so that cuts follow the work. Find launches that cannot be cut "
         "with --strict, and see where the time goes with --counters.";
}

run_phases find_phases(const std::vector<std::vector<progress_sample>>& ranks) {
  std::vector<std::vector<progress_sample>> spread = ranks;
  double length = 0;
  for (std::vector<progress_sample>& samples : spread) {
    spread_back(samples);
    length = std::max(length, samples.back().at);
  }
  std::vector<phase> all;
  all.reserve(intervals);
  for (int i = 0; i < intervals; ++i)
    all.push_back(interval_of(spread, length * i / intervals, length * (i + 1) / intervals));

  run_phases found;
  for (std::size_t i = 0; i < all.size(); ++i) {
    extend(found.whole, all[i]);
    // One interval between others is no phase: it is noise, or the passage from one to the next.
    const bool is_brief = i + 1 < all.size() && all[i + 1].bound_by() != all[i].bound_by();
    if (i > 0 && (is_brief || found.phases.back().bound_by() == all[i].bound_by())) {
      extend(found.phases.back(), all[i]);
    } else {
      found.phases.push_back(all[i]);
    }
  }
  return found;
}

} // namespace dcl::trace
