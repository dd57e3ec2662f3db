#include "runtime/planning/planner/cut.hpp"

#include <algorithm>

namespace dcl::planner {

namespace {

/// Gives each prime factor of a node's workers to the dimension that has had the least.
triple block_of_node(const team& workers, const triple& ways) {
  triple block{1, 1, 1};
  int64_t left = workers.is_uniform() ? workers.layout().workers_on_node : 1;
  for (int64_t factor = 2; left > 1; ++factor) {
    for (; left % factor == 0; left /= factor) {
      int least = -1;
      for (int d = 0; d < 3; ++d) {
        if (ways[d] / block[d] % factor == 0 && (least < 0 || block[d] < block[least])) least = d;
      }
      block.at(least) *= factor;
    }
  }
  return block;
}

} // namespace

cut::cut(std::shared_ptr<const team> workers, const geometry& sizes, triple ways,
         const group_box& active)
    : workers_(std::move(workers)),
      whole_(group_box::whole(sizes)),
      active_(active),
      ways_(ways),
      block_(block_of_node(*workers_, ways)) {
  grain_[0] = grain_of(sizes, 0, static_cast<int>(ways[0]));
  layer_[0] = layer_of(sizes, 0);
}

cut::cut(const geometry& sizes, int dimension, std::vector<slab> slabs, int64_t period)
    : whole_(group_box::whole(sizes)), slab_dimension_(dimension), slabs_(std::move(slabs)) {
  ways_[dimension] = std::ssize(slabs_);
  if (period > 0) whole_.cycle = {dimension, period, sizes.groups(dimension)};
  layer_[0] = layer_of(sizes, 0);
}

cut cut::whole(const geometry& sizes, worker_id worker) {
  return {sizes, 0, {{worker, {0, sizes.groups(0)}}}};
}

cut cut::widened(ghost_zone by) const {
  cut wide = *this;
  wide.ghost_zone_ = by.depth > 0 ? by : ghost_zone{};
  return wide;
}

int cut::positions() const { return static_cast<int>(ways_[0] * ways_[1] * ways_[2]); }

std::vector<int> cut::samples() const {
  const int64_t middle = (ways_[2] / 2 * ways_[1] + ways_[1] / 2) * ways_[0] + ways_[0] / 2;
  std::vector<int> chosen{0, static_cast<int>(middle), positions() - 1};
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

worker_id cut::worker_at(int position) const {
  if (!workers_) return slabs_[position].worker;
  const triple at{position % ways_[0], position / ways_[0] % ways_[1],
                  position / ways_[0] / ways_[1]};
  int64_t node = 0;
  int64_t on_node = 0;
  for (int d = 2; d >= 0; --d) {
    node = node * (ways_[d] / block_[d]) + at[d] / block_[d];
    on_node = on_node * block_[d] + at[d] % block_[d];
  }
  return worker_id{static_cast<int>(node * block_[0] * block_[1] * block_[2] + on_node)};
}

int cut::position_of(worker_id worker) const {
  if (!workers_)
    return static_cast<int>(std::ranges::find(slabs_, worker, &slab::worker) - slabs_.begin());
  const int64_t workers_on_node = block_[0] * block_[1] * block_[2];
  int64_t node = static_cast<int>(worker) / workers_on_node;
  int64_t on_node = static_cast<int>(worker) % workers_on_node;
  int64_t position = 0;
  int64_t stride = 1;
  for (int d = 0; d < 3; ++d) {
    const int64_t nodes = ways_[d] / block_[d];
    position += (node % nodes * block_[d] + on_node % block_[d]) * stride;
    node /= nodes;
    on_node /= block_[d];
    stride *= ways_[d];
  }
  return static_cast<int>(position);
}

group_box cut::cover(int first, int end) const {
  group_box box = own_cover(first, end);
  if (ghost_zone_.depth == 0 || box.empty()) return box;
  for (int d = 0; d < 3; ++d) {
    const int64_t reach = ghost_zone_.depth * layer_[d];
    const span wide{box.along[d].begin - reach, box.along[d].end + reach};
    const span whole = whole_.along[d];
    if ((ghost_zone_.wrapping & (1U << d)) != 0) {
      box.along[d] = wide.size() < whole.size() ? wide : whole;
    } else {
      box.along[d] = intersection(wide, whole);
    }
  }
  return box;
}

group_box cut::own_cover(int first, int end) const {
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
      const int64_t before = workers_->weight(low, low + way * each);
      if (before == 0 || before == total) return before == 0 ? 0 : whole_.along[d].end;
      const int64_t first_grain = active_.along[d].begin / grain_[d];
      const int64_t grains = (active_.along[d].end + grain_[d] - 1) / grain_[d] - first_grain;
      return (first_grain + static_cast<int64_t>((wide_int{grains} * before + total - 1) / total)) *
             grain_[d];
    };
    box.along[d] = {boundary(first_way), boundary(last_way + 1)};
    if (first_way != last_way) break;
    low += first_way * each;
    count = each;
  }
  return box;
}

group_box cut::part_of(worker_id worker) const {
  const int position = position_of(worker);
  return position < positions() ? cover(position, position + 1) : group_box{};
}

unsigned cut::dimensions() const {
  unsigned bits = 0;
  for (int d = 0; d < 3; ++d) bits |= ways_[d] > 1 && whole_.along[d].size() > 1 ? 1U << d : 0;
  return bits;
}

std::vector<int64_t> cut::signature() const {
  std::vector<int64_t> numbers(ways_.begin(), ways_.end());
  numbers.insert(numbers.end(), {ghost_zone_.depth, ghost_zone_.wrapping, weights_signature(),
                                 whole_.cycle.period});
  for (const span along : active_.along) numbers.insert(numbers.end(), {along.begin, along.end});
  for (const slab& part : slabs_)
    numbers.insert(numbers.end(),
                   {static_cast<int>(part.worker), part.groups.begin, part.groups.end});
  return numbers;
}

bool cut::is_wider_than(const cut& other) const {
  return ghost_zone_.depth > other.ghost_zone_.depth &&
         (other.ghost_zone_.wrapping & ~ghost_zone_.wrapping) == 0 && ways_ == other.ways_ &&
         slabs_ == other.slabs_ && active_ == other.active_ &&
         weights_signature() == other.weights_signature();
}

int64_t layer_of(const geometry& sizes, int dimension) {
  return dimension != 0 || sizes.has_local ? 1 : 32;
}

std::vector<triple> grids_of(int workers) {
  std::vector<int64_t> divisors;
  for (int64_t divisor = 1; divisor * divisor <= workers; ++divisor) {
    if (workers % divisor != 0) continue;
    divisors.push_back(divisor);
    if (divisor * divisor < workers) divisors.push_back(workers / divisor);
  }
  std::ranges::sort(divisors, std::greater());
  std::vector<triple> grids;
  for (const int64_t z : divisors) {
    for (const int64_t y : divisors) {
      if (workers / z % y == 0) grids.push_back({workers / z / y, y, z});
    }
  }
  return grids;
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

bool cuts_only(const triple& ways, const std::vector<int>& dimensions) {
  for (int d = 0; d < 3; ++d) {
    if (ways[d] > 1 && std::ranges::find(dimensions, d) == dimensions.end()) return false;
  }
  return true;
}

triple ways_for(const geometry& sizes, const std::vector<int>& dimensions, int workers) {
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
  for (const triple& ways : grids_of(workers)) {
    if (cuts_only(ways, dimensions) && score(ways) < score(best)) best = ways;
  }
  return best;
}

} // namespace dcl::planner
