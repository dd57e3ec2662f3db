#include "runtime/planning/planner/halo_tuner.hpp"

#include <algorithm>
#include <tuple>

namespace dcl::planner {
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
  const int64_t depth =
      halo_costs{plain.busy_seconds / exchanges,
                 std::max(plain.seconds - plain.busy_seconds, 0.0) / exchanges, plain.growth}
          .best_depth();
  if (depth == 0) return rest();
  launches_for_exchange_ = (plain.launches + plain.exchanges / 2) / plain.exchanges;
  plain_launches_ = plain.launches;
  best_depth_ = 0;
  best_seconds_ = 0.97 * plain.seconds / static_cast<double>(plain.launches);
  try_depth(depth);
}

/// With `swap`, it takes two rounds from one deep exchange to the next to plan them all.
void halo_tuner::try_depth(int64_t depth) {
  depth_ = depth;
  enter(phase::deepening, 3 * (depth + 1) * launches_for_exchange_ + least_window);
}

void halo_tuner::judge(const halo_window& deep) {
  const double seconds = deep.seconds / static_cast<double>(deep.launches);
  if (seconds < best_seconds_) std::tie(best_depth_, best_seconds_) = std::pair(depth_, seconds);
  const bool is_past_the_best = best_depth_ > depth_;
  // Where a deep halo saves no exchange, a shallower one will not.
  const bool saves_exchanges = 3 * deep.exchanges * launches_for_exchange_ < 2 * deep.launches;
  if (depth_ > 1 && !is_past_the_best && saves_exchanges) return try_depth(depth_ / 2);
  depth_ = best_depth_;
  rest();
}

void halo_tuner::review(const halo_window& ended) {
  launches_ += ended.launches;
  switch (phase_) {
    case phase::resting: depth_ = 0; return enter(phase::settling, least_window);
    case phase::settling: return enter(phase::plain, least_window);
    case phase::plain: return propose(ended);
    case phase::deepening: {
      const int64_t round = (depth_ + 1) * launches_for_exchange_;
      return enter(phase::deep, std::max<int64_t>(plain_launches_ / round, 2) * round);
    }
    case phase::deep: return judge(ended);
  }
}

} // namespace dcl::planner
