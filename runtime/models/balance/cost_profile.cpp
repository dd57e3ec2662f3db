#include "runtime/models/balance/cost_profile.hpp"

#include <algorithm>
#include <map>

namespace dcl::balance {
namespace {

/// `from` does not descend.
double interpolated(const std::vector<double>& from, const std::vector<double>& to, double value) {
  const std::size_t after = std::ranges::upper_bound(from, value) - from.begin();
  if (after == 0 || after == from.size()) return after == 0 ? to.front() : to.back();
  const double part = (value - from[after - 1]) / (from[after] - from[after - 1]);
  return to[after - 1] + part * (to[after] - to[after - 1]);
}

} // namespace

cost_profile::cost_profile(const std::vector<cost_stretch>& stretches) {
  std::map<double, double> changes{{1, 0}};
  for (const auto& [begin, end, seconds] : stretches) {
    if (end <= begin) continue;
    changes[begin] += seconds / (end - begin);
    changes[end] -= seconds / (end - begin);
  }
  double density = 0;
  for (const auto& [place, change] : changes) {
    before_.push_back(before_.back() + std::max(density, 0.0) * (place - places_.back()));
    places_.push_back(place);
    density += change;
  }
}

double cost_profile::seconds_before(double place) const {
  return interpolated(places_, before_, place);
}

double cost_profile::longest_part(const std::vector<double>& bounds) const {
  double longest = 0;
  for (std::size_t i = 1; i < bounds.size(); ++i)
    longest = std::max(longest, seconds_before(bounds[i]) - seconds_before(bounds[i - 1]));
  return longest;
}

std::vector<double> cost_profile::even_bounds(int parts) const {
  std::vector<double> bounds{0};
  for (int part = 1; part < parts; ++part)
    bounds.push_back(interpolated(before_, places_, total() * part / parts));
  bounds.push_back(1);
  return bounds;
}

} // namespace dcl::balance
