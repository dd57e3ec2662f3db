#include "bench/energy/clustering.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace dcl::bench {
namespace {

using point = std::vector<double>;

double squared_distance(const point& a, const point& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

std::size_t nearest(const std::vector<point>& all, const point& to) {
  return std::ranges::min_element(all, {},
                                  [&](const point& each) { return squared_distance(each, to); }) -
         all.begin();
}

double gap(const std::vector<point>& all, const point& to) {
  return squared_distance(all[nearest(all, to)], to);
}

/// The rates of the terms, and how they change with the size of the cache, so that the probes which
/// show that size are not lost. Each is a fraction of the highest. The watts take no part.
std::vector<point> points_of(const energy::power_samples& probes, const std::vector<int>& numbers) {
  std::vector<point> points;
  for (const int number : numbers) {
    const energy::kernel_activity running = probes.activity_of(probes.samples[number]);
    point& rates = points.emplace_back(term_rates(running, 32e6));
    for (const double cache_bytes : {24e6, 32e6, 42e6, 56e6})
      rates.push_back(std::sqrt(squared_distance(term_rates(running, cache_bytes),
                                                 term_rates(running, cache_bytes * 4 / 3))));
  }
  point highest(points.front().size(), 1e-300);
  for (const point& each : points)
    std::ranges::transform(highest, each, highest.begin(), std::ranges::max);
  for (point& each : points) std::ranges::transform(each, highest, each.begin(), std::divides());
  return points;
}

/// As k-means++ does: a point is drawn with a chance that grows with its gap.
std::vector<point> first_centres(const std::vector<point>& points, int count,
                                 std::mt19937& engine) {
  std::vector<point> centres{points[engine() % points.size()]};
  while (std::ssize(centres) < count) {
    std::vector<double> sums{0};
    for (const point& each : points) sums.push_back(sums.back() + gap(centres, each));
    const double drawn = sums.back() * static_cast<double>(engine()) * 0x1p-32;
    centres.push_back(points[std::ranges::upper_bound(sums, drawn) - sums.begin() - 1]);
  }
  return centres;
}

void settle(std::vector<point>& centres, const std::vector<point>& points) {
  for (std::vector<point> before; centres != before;) {
    before = centres;
    std::vector<double> members(centres.size());
    for (const point& each : points) {
      const std::size_t cluster = nearest(before, each);
      ++members[cluster];
      for (std::size_t i = 0; i < each.size(); ++i)
        centres[cluster][i] = std::lerp(centres[cluster][i], each[i], 1 / members[cluster]);
    }
  }
}

} // namespace

std::vector<int> usable_probes(const energy::power_samples& probes) {
  std::vector<int> numbers;
  for (int number = 0; number < std::ssize(probes.samples); ++number) {
    if (!probes.is_at_cap(probes.samples[number])) numbers.push_back(number);
  }
  return numbers;
}

std::vector<int> choose_by_clustering(const energy::power_samples& probes, int count,
                                      unsigned seed) {
  constexpr int attempts = 10;
  std::vector<int> numbers = usable_probes(probes);
  std::vector<point> points = points_of(probes, numbers);
  std::mt19937 engine(seed);
  std::pair<double, std::vector<point>> best{HUGE_VAL, {}};
  for (int attempt = 0; attempt < attempts; ++attempt) {
    std::vector<point> centres = first_centres(points, count, engine);
    settle(centres, points);
    double spread = 0;
    for (const point& each : points) spread += gap(centres, each);
    if (spread < best.first) best = {spread, centres};
  }
  std::vector<point>& centres = best.second;
  std::vector<point> taken{point(points.front().size())};
  std::vector<int> chosen;
  while (!centres.empty()) {
    const auto centre =
        std::ranges::max_element(centres, {}, [&](const point& each) { return gap(taken, each); });
    const auto member = static_cast<std::ptrdiff_t>(nearest(points, *centre));
    chosen.push_back(numbers[member]);
    taken.push_back(*centre);
    centres.erase(centre);
    numbers.erase(numbers.begin() + member);
    points.erase(points.begin() + member);
  }
  return chosen;
}

std::vector<int> choose_at_random(const energy::power_samples& probes, int count, unsigned seed) {
  std::vector<int> numbers = usable_probes(probes);
  std::mt19937 engine(seed);
  for (int i = 0; i < count; ++i)
    std::swap(numbers[i], numbers[i + engine() % (numbers.size() - i)]);
  numbers.resize(count);
  return numbers;
}

} // namespace dcl::bench
