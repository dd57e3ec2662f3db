#include "runtime/planning/planner/following.hpp"

#include <algorithm>
#include <boost/range/irange.hpp>

namespace dcl::planner {
namespace {

/// Finds the places where the keeper changes, by bisection.
class slab_search {
public:
  slab_search(const anchor& followed, const geometry& sizes, int dimension, int workers)
      : followed_(followed),
        sizes_(sizes),
        dimension_(dimension),
        grain_(grain_of(sizes, dimension, workers)) {}

  std::optional<cut> run() {
    const int64_t last = sizes_.groups(dimension_) / grain_ - 1;
    const std::optional<worker_id> first_keeper = keeper(0, 0);
    if (!begin_slab(0, first_keeper) || !search(0, first_keeper, last, keeper(last, last)) ||
        slabs_.empty()) {
      return std::nullopt;
    }
    slabs_.back().groups.end = sizes_.groups(dimension_);
    return cut(sizes_, dimension_, slabs_);
  }

private:
  [[nodiscard]] std::optional<worker_id> keeper(int64_t first, int64_t last) const {
    group_box box = group_box::whole(sizes_);
    box.along[dimension_] = {first * grain_, (last + 1) * grain_};
    return keeper_of(followed_, box);
  }

  /// Groups that touch nothing stay with their neighbours.
  bool begin_slab(int64_t at, std::optional<worker_id> worker) {
    if (!worker || (!slabs_.empty() && slabs_.back().worker == *worker)) return true;
    if (std::ranges::find(slabs_, *worker, &cut::slab::worker) != slabs_.end()) return false;
    const int64_t begin = slabs_.empty() ? 0 : at * grain_;
    if (!slabs_.empty()) slabs_.back().groups.end = begin;
    slabs_.push_back({*worker, {begin, begin}});
    return true;
  }

  bool search(int64_t low, std::optional<worker_id> at_low, int64_t high,
              std::optional<worker_id> at_high) {
    if (high - low <= 1) return begin_slab(high, at_high);
    if (at_low == at_high && at_low == keeper(low, high)) return true;
    if (--searches_left_ < 0) return false;
    const int64_t middle = low + (high - low) / 2;
    const std::optional<worker_id> at_middle = keeper(middle, middle);
    const std::size_t slabs_before = slabs_.size();
    const bool found =
        search(low, at_low, middle, at_middle) && search(middle, at_middle, high, at_high);
    if (slabs_.size() > slabs_before) searches_left_ = most_searches;
    return found;
  }

  /// Without a new slab. Groups that touch something and nothing by turns would take one each.
  static constexpr int most_searches = 256;

  const anchor& followed_;
  const geometry& sizes_;
  int dimension_;
  int64_t grain_;
  int searches_left_ = most_searches;
  std::vector<cut::slab> slabs_;
};

} // namespace

std::optional<worker_id> keeper_of(const anchor& followed, const group_box& groups) {
  regions::region touched = followed.elements->of(groups);
  if (followed.ignored != nullptr) touched -= followed.ignored->whole();
  if (touched.empty()) return std::nullopt;
  const int64_t middle = touched.first_from(touched.bounds().begin + touched.bounds().size() / 2);
  if (followed.wanted != nullptr) return followed.wanted->worker_with(middle);
  const std::optional<worker_id> owner = followed.buffer->held->owner_of(middle);
  return owner ? owner : followed.buffer->home->worker_with(middle);
}

std::optional<cut> cut_following(const anchor& followed, const geometry& sizes, int dimension,
                                 int workers) {
  return slab_search(followed, sizes, dimension, workers).run();
}

std::optional<cut> cyclic_cut_following(const anchor& followed, const geometry& sizes,
                                        int dimension) {
  const int64_t half = sizes.groups(dimension) / 2;
  const auto keeper_at = [&](int64_t layer) {
    group_box box = group_box::whole(sizes);
    box.along[dimension] = {layer, layer + 1};
    return keeper_of(followed, box);
  };
  std::vector<cut::slab> slabs;
  for (int64_t begin = 0; begin <= half; begin = slabs.back().groups.end) {
    const std::optional<worker_id> keeper = keeper_at(begin);
    if (!keeper) break;
    if (std::ranges::count(slabs, *keeper, &cut::slab::worker) > 0) {
      if (keeper != slabs.front().worker) break;
      return cut(sizes, dimension, std::move(slabs), begin);
    }
    // Steps no longer than the block so far cannot pass over all the others' blocks.
    const auto is_in_block = [&](int64_t layer) {
      return layer <= half && keeper_at(layer) == keeper;
    };
    int64_t length = 1;
    while (is_in_block(begin + 2 * length - 1)) length *= 2;
    const auto last_layers = boost::irange(begin + length, begin + 2 * length);
    slabs.push_back(
        {*keeper,
         {begin, *std::partition_point(last_layers.begin(), last_layers.end(), is_in_block)}});
  }
  return std::nullopt;
}

} // namespace dcl::planner
