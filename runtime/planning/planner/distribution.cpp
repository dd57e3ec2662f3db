#include "runtime/planning/planner/distribution.hpp"

namespace dcl::planner {

const regions::region& cut_distribution::of(worker_id worker) const {
  auto known = known_.find(worker);
  if (known == known_.end()) {
    const group_box part = parts_.part_of(worker);
    known = known_.emplace(worker, part.empty() ? regions::region() : image_(part)).first;
  }
  return known->second;
}

const regions::region& cut_distribution::image_of(int first, int end) const {
  if (end - first == 1) return of(parts_.worker_at(first));
  const auto [cover, is_new] = covers_.try_emplace({first, end});
  if (is_new) cover->second = image_(parts_.cover(first, end));
  return cover->second;
}

void cut_distribution::find(const regions::region& target, regions_by_worker& found) const {
  find_among(0, parts_.positions(), target, found);
}

void cut_distribution::find_among(int first, int end, const regions::region& target,
                                  regions_by_worker& found) const {
  // Among a few parts, trying each is cheaper than working out the boxes round them.
  constexpr int few = 4;
  if (end - first <= few) {
    for (int position = first; position < end; ++position) {
      regions::region common = target & image_of(position, position + 1);
      if (!common.empty()) unite(found[parts_.worker_at(position)], std::move(common));
    }
    return;
  }
  const int middle = first + (end - first) / 2;
  for (const auto& [from, to] : {std::pair(first, middle), std::pair(middle, end)}) {
    const regions::region covered = target & image_of(from, to);
    if (!covered.empty()) find_among(from, to, covered, found);
  }
}

std::optional<worker_id> cut_distribution::worker_with(int64_t element) const {
  return worker_among(0, parts_.positions(), element);
}

std::optional<worker_id> cut_distribution::worker_among(int first, int end, int64_t element) const {
  if (!has_element(image_of(first, end), element)) return std::nullopt;
  if (end - first == 1) return parts_.worker_at(first);
  const int middle = first + (end - first) / 2;
  const std::optional<worker_id> early = worker_among(first, middle, element);
  return early ? early : worker_among(middle, end, element);
}

bool cut_distribution::is_wider_than(const distribution& other) const {
  const auto* same = dynamic_cast<const cut_distribution*>(&other);
  return same != nullptr && origin_ != nullptr && origin_ == same->origin_ &&
         parts_.is_wider_than(same->parts_);
}

const regions::region& listed_distribution::of(worker_id worker) const {
  static const regions::region nothing;
  const auto listed = listed_.find(worker);
  return listed == listed_.end() ? nothing : listed->second;
}

void listed_distribution::find(const regions::region& target, regions_by_worker& found) const {
  for (const auto& [worker, elements] : listed_) {
    const regions::region common = target & elements;
    if (!common.empty()) found[worker] |= common;
  }
}

std::optional<worker_id> listed_distribution::worker_with(int64_t element) const {
  for (const auto& [worker, elements] : listed_) {
    if (has_element(elements, element)) return worker;
  }
  return std::nullopt;
}

std::shared_ptr<const distribution> home_distribution(const std::shared_ptr<const team>& workers,
                                                      const shape& extents) {
  // A short first dimension counts the planes of a structure of arrays, and not rows.
  const bool by_rows = extents.size() > 1 && extents[0] >= workers->size();
  const int64_t row = by_rows ? volume(extents, 1) : 1;
  const geometry rows{.global = {by_rows ? extents[0] : volume(extents), 1, 1},
                      .has_local = by_rows};
  return std::make_shared<cut_distribution>(
      cut(workers, rows, {workers->size(), 1, 1}), span{0, volume(extents)},
      [row](const group_box& box) {
        return regions::region({box.along[0].begin * row, box.along[0].end * row});
      });
}

std::optional<int64_t> shared_element(const distribution& regions) {
  regions_by_worker all;
  regions.find(regions.whole(), all);
  regions::region earlier;
  for (const auto& [worker, elements] : all) {
    const regions::region common = earlier & elements;
    if (!common.empty()) return common.bounds().begin;
    earlier |= elements;
  }
  return std::nullopt;
}

} // namespace dcl::planner
