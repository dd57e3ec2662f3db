#include "runtime/planner/halo_tuner.hpp"

#include <algorithm>

namespace dcl {
namespace {

constexpr int64_t least_window = 32;
/// A shorter window is mostly noise.
constexpr double least_seconds = 2e-3;
constexpr int64_t most_window = 1 << 14;

} // namespace

void halo_tuner::enter(phase next, int64_t launches) {
  phase_ = next;
  window_ = launches;
}

void halo_tuner::rest() { enter(phase::resting, 15 * launches_); }

void halo_tuner::propose(const halo_window& plain) {
  if (plain.exchanges < 4 || plain.launches_planned * 4 > plain.launches) return rest();
  if (plain.seconds < least_seconds && window_ < most_window)
    return enter(phase::plain, 4 * window_);
  const auto exchanges = static_cast<double>(plain.exchanges);
  depth_ = halo_costs{plain.busy_seconds / exchanges,
                      std::max(plain.seconds - plain.busy_seconds, 0.0) / exchanges, plain.growth}
               .best_depth();
  if (depth_ == 0) return rest();
  plain_seconds_of_launch_ = plain.seconds / static_cast<double>(plain.launches);
  // Whole rounds from one deep exchange to the next. With `swap`, it takes two to plan them all.
  const int64_t round = (depth_ + 1) * ((plain.launches + plain.exchanges / 2) / plain.exchanges);
  trial_launches_ = std::max<int64_t>(plain.launches / round, 2) * round;
  enter(phase::deepening, 3 * round + least_window);
}

void halo_tuner::review(const halo_window& ended) {
  launches_ += ended.launches;
  switch (phase_) {
    case phase::resting: depth_ = 0; return enter(phase::settling, least_window);
    case phase::settling: return enter(phase::plain, least_window);
    case phase::plain: return propose(ended);
    case phase::deepening: return enter(phase::deep, trial_launches_);
    case phase::deep:
      if (ended.seconds > 0.97 * plain_seconds_of_launch_ * static_cast<double>(ended.launches))
        depth_ = 0;
      return rest();
  }
}

} // namespace dcl
