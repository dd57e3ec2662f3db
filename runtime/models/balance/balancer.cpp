#include "runtime/models/balance/balancer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace dcl::balance {
namespace {

constexpr double shortest_window = 0.02;
constexpr double longest_window = 0.64;

/// A window's gain counts as evidence only beyond `noise`, and a move takes `proof` of that. It
/// takes far more to leave the base, whose traffic and memory can be forecast.
struct standard {
  double noise;
  double proof;
};
constexpr standard to_leave_base{0.12, 0.25};
constexpr standard to_go_on{0.03, 0.02};

std::vector<double> equal_bounds(std::size_t workers) {
  std::vector<double> bounds(workers + 1);
  for (std::size_t i = 0; i <= workers; ++i)
    bounds[i] = static_cast<double>(i) / static_cast<double>(workers);
  return bounds;
}

/// a + factor * b
std::vector<double> plus(std::vector<double> a, double factor, const std::vector<double>& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

/// Positive if two shifts go the same way on the whole, and 0 if one is empty.
double agreement(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() ? std::inner_product(a.begin(), a.end(), b.begin(), 0.0) : 0;
}

double farthest(const std::vector<double>& shift) {
  return std::max(std::ranges::max(shift), -std::ranges::min(shift));
}

bool is_near(const std::vector<double>& base, const std::vector<double>& bounds) {
  const std::size_t workers = bounds.size() - 1;
  return farthest(plus(bounds, -1, base)) * static_cast<double>(workers) < 0.04;
}

/// Every worker keeps a sliver, by which its speed is seen.
void keep_apart(std::vector<double>& bounds) {
  const double least = 0.01 / static_cast<double>(bounds.size());
  for (std::size_t i = 1; i + 1 < bounds.size(); ++i)
    bounds[i] = std::max(bounds[i], bounds[i - 1] + least);
  for (std::size_t i = bounds.size() - 2; i > 0; --i)
    bounds[i] = std::min(bounds[i], bounds[i + 1] - least);
}

} // namespace

balancer::balancer(int workers, bool always_moves)
    : always_moves_(always_moves),
      base_(equal_bounds(workers)),
      bounds_(base_),
      window_seconds_(shortest_window) {
  for (int w = 0; w < workers; ++w) held_.emplace_back(bounds_[w], bounds_[w + 1]);
}

void balancer::set_base(std::vector<double> base) {
  base_ = std::move(base);
  if (!is_at_base_) return;
  bounds_ = base_;
  for (std::size_t w = 0; w < held_.size(); ++w) held_[w] = {bounds_[w], bounds_[w + 1]};
}

std::vector<std::int64_t> balancer::weights() const {
  std::vector<std::int64_t> all(held_.size(), 1);
  for (std::size_t w = 0; w < all.size() && !is_at_base_; ++w)
    all[w] = std::max<std::int64_t>(std::llround((bounds_[w + 1] - bounds_[w]) * 0x1p30), 1);
  return all;
}

bool balancer::is_convinced(const balance_window& ended, double gain, double longest,
                            const std::vector<double>& shift) {
  const bool is_same_kernel = std::exchange(kernel_, ended.kernel) == ended.kernel;
  const standard& asked = is_at_base_ ? to_leave_base : to_go_on;
  const double excess = gain / longest - asked.noise * caution_;
  if (excess <= 0 || !is_same_kernel || agreement(shift, wanted_shift_) < 0) {
    windows_uneven_ = 0;
    evidence_ = seconds_lost_ = 0;
  }
  wanted_shift_ = shift;
  if (excess <= 0) return false;
  ++windows_uneven_;
  evidence_ += excess;
  seconds_lost_ += gain;
  // How long the gain will last is not known. Moving once as much has been lost as the move costs
  // is never worse than twice the best choice.
  const double cost = move_seconds_ + farthest(shift) * ended.bytes / bytes_moved_each_second;
  return is_same_kernel && windows_uneven_ >= (is_at_base_ ? 2 : 1) && evidence_ >= asked.proof &&
         seconds_lost_ >= cost;
}

/// A window shows where the cost was, so a steady drift is led by as much as it moves in one.
std::vector<double> balancer::aim(const std::vector<double>& best) const {
  const std::vector<double> shift = plus(best, -1, bounds_);
  if (agreement(shift, last_move_) < 0) return plus(bounds_, 0.5, shift);
  if (last_best_.empty()) return best;
  const std::vector<double> drift = plus(best, -1, last_best_);
  const double steadiness = agreement(drift, last_drift_);
  if (steadiness <= 0) return best;
  const double size = std::max(agreement(drift, drift), agreement(last_drift_, last_drift_));
  return plus(best, std::pow(steadiness / size, 2), drift);
}

bool balancer::fits(const std::vector<double>& tried, const std::vector<double>& fullness) const {
  // A span that keeps on growing is given a quarter more.
  constexpr double most_fullness = 0.7;
  for (std::size_t w = 0; w < fullness.size(); ++w) {
    const auto [least, most] = held_[w];
    const double growth =
        (std::max(most, tried[w + 1]) - std::min(least, tried[w])) / (most - least);
    if (growth > 1 && growth * fullness[w] > most_fullness) return false;
  }
  return true;
}

bool balancer::move(const std::vector<double>& towards, const balance_window& ended) {
  std::vector<double> next = towards;
  for (int halvings = 0; keep_apart(next), !fits(next, ended.fullness); ++halvings) {
    if (halvings == 3) return false;
    next = plus(bounds_, 0.5, plus(next, -1, bounds_));
  }
  if (is_at_base_ && !always_moves_ && is_near(base_, next)) return false;
  is_at_base_ = next == base_;

  std::vector<double> shift = plus(next, -1, bounds_);
  caution_ =
      agreement(shift, last_move_) < 0 ? std::min(2 * caution_, 8.0) : std::max(caution_ / 2, 1.0);
  if (is_at_base_) caution_ = 1;
  last_move_ = std::move(shift);
  bounds_ = std::move(next);
  for (std::size_t w = 0; w < held_.size(); ++w)
    held_[w] = {std::min(held_[w].first, bounds_[w]), std::max(held_[w].second, bounds_[w + 1])};
  windows_uneven_ = 0;
  evidence_ = seconds_lost_ = 0;
  return true;
}

bool balancer::review(const balance_window& ended) {
  const cost_profile costs(ended.costs);
  if (std::exchange(has_just_moved_, false)) {
    move_seconds_ = std::max(ended.idle_seconds - usual_idleness_ * costs.total(), 0.0);
  } else if (costs.total() > 0) {
    usual_idleness_ = ended.idle_seconds / costs.total();
  }
  if (costs.total() > 0) {
    const auto workers = static_cast<int>(held_.size());
    const std::vector<double> best = costs.even_bounds(workers);
    const double longest = costs.longest_part(bounds_);
    const double gain = longest - costs.total() / workers;
    // A hot spot that drifts across the middle makes the work look even for a moment.
    constexpr int windows_to_go_back = 6;
    windows_near_base_ = is_near(base_, best) ? windows_near_base_ + 1 : 0;
    if (is_convinced(ended, gain, longest, plus(best, -1, bounds_)) || always_moves_) {
      has_just_moved_ = move(aim(best), ended);
    } else if (windows_near_base_ >= windows_to_go_back) {
      has_just_moved_ = move(base_, ended);
    }
    if (!last_best_.empty()) last_drift_ = plus(best, -1, last_best_);
    last_best_ = best;
    if (!has_just_moved_) caution_ = std::max(0.95 * caution_, 1.0);
  }
  const bool is_calm = costs.total() == 0 || (!has_just_moved_ && windows_uneven_ == 0);
  window_seconds_ = is_calm ? std::min((is_at_base_ ? 2 : 1.1) * window_seconds_, longest_window)
                            : std::max(window_seconds_ / (is_at_base_ ? 1 : 4), shortest_window);
  return has_just_moved_;
}

} // namespace dcl::balance
