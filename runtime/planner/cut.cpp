#include "runtime/planner/cut.hpp"

#include <algorithm>

namespace dcl {

cut::cut(std::shared_ptr<const team> workers, const geometry& sizes, triple ways)
    : workers_(std::move(workers)), whole_(group_box::whole(sizes)), ways_(ways) {
  grain_[0] = grain_of(sizes, 0, static_cast<int>(ways[0]));
}

cut::cut(const geometry& sizes, int dimension, std::vector<slab> slabs)
    : whole_(group_box::whole(sizes)), slab_dimension_(dimension), slabs_(std::move(slabs)) {
  ways_[dimension] = std::ssize(slabs_);
}

cut cut::whole(const geometry& sizes, worker_id worker) {
  return {sizes, 0, {{worker, {0, sizes.groups(0)}}}};
}

int cut::positions() const { return static_cast<int>(ways_[0] * ways_[1] * ways_[2]); }

worker_id cut::worker_at(int position) const {
  return workers_ ? worker_id{position} : slabs_[position].worker;
}

group_box cut::cover(int first, int end) const {
  group_box box = whole_;
  if (!workers_) {
    box.along[slab_dimension_] = {slabs_[first].groups.begin, slabs_[end - 1].groups.end};
    return box;
  }
  int low = 0;
  int count = positions();
  for (int d = 2; d >= 0; --d) {
    const int each = count / static_cast<int>(ways_[d]);
    const int first_way = (first - low) / each;
    const int last_way = (end - 1 - low) / each;
    const auto boundary = [&](int way) {
      const int64_t total = workers_->weight(low, low + count);
      const wide_int scaled =
          wide_int{whole_.along[d].end / grain_[d]} * workers_->weight(low, low + way * each);
      return static_cast<int64_t>((scaled + total - 1) / total) * grain_[d];
    };
    box.along[d] = {boundary(first_way), boundary(last_way + 1)};
    if (first_way != last_way) break;
    low += first_way * each;
    count = each;
  }
  return box;
}

group_box cut::part_of(worker_id worker) const {
  const auto position =
      workers_
          ? static_cast<int>(worker)
          : static_cast<int>(std::ranges::find(slabs_, worker, &slab::worker) - slabs_.begin());
  return position < positions() ? cover(position, position + 1) : group_box{};
}

unsigned cut::dimensions() const {
  unsigned bits = 0;
  for (int d = 0; d < 3; ++d) bits |= ways_[d] > 1 && whole_.along[d].size() > 1 ? 1U << d : 0;
  return bits;
}

std::vector<int64_t> cut::signature() const {
  std::vector<int64_t> numbers(ways_.begin(), ways_.end());
  for (const slab& part : slabs_)
    numbers.insert(numbers.end(), {static_cast<int>(part.worker), part.groups.end});
  return numbers;
}

int64_t grain_of(const geometry& sizes, int dimension, int workers) {
  if (dimension != 0 || sizes.has_local) return 1;
  const int64_t items = sizes.global[0];
  const int64_t most = std::min<int64_t>(256, items / (int64_t{32} * workers));
  for (const int64_t unit : {32, 1}) {
    for (int64_t grain = most - most % unit; grain > 0; grain -= unit) {
      if (items % grain == 0) return grain;
    }
  }
  return 1;
}

triple ways_for(const geometry& sizes, const std::vector<int>& dimensions, int workers) {
  const auto divisors_for = [&](int d, int64_t of) {
    std::vector<int64_t> divisors{1};
    if (std::ranges::find(dimensions, d) == dimensions.end()) return divisors;
    for (int64_t divisor = 2; divisor <= of; ++divisor) {
      if (of % divisor == 0) divisors.push_back(divisor);
    }
    return divisors;
  };
  triple best{1, 1, 1};
  best[dimensions.front()] = workers;
  if (dimensions.size() == 1) return best;

  const auto score = [&](const triple& ways) {
    double used = 1;
    double surface = 0;
    for (int d = 0; d < 3; ++d) {
      used *= static_cast<double>(std::min(ways[d], sizes.groups(d)));
      surface += static_cast<double>(ways[d] - 1) / static_cast<double>(sizes.global[d]);
    }
    return std::tuple(-used, surface, -ways[2], -ways[1]);
  };
  for (const int64_t z : divisors_for(2, workers)) {
    for (const int64_t y : divisors_for(1, workers / z)) {
      const triple ways{workers / z / y, y, z};
      const bool allowed = ways[0] == 1 || std::ranges::find(dimensions, 0) != dimensions.end();
      if (allowed && score(ways) < score(best)) best = ways;
    }
  }
  return best;
}

} // namespace dcl
