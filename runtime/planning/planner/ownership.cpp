#include "runtime/planning/planner/ownership.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::planner {
namespace {

/// Bounds the work of planning one launch, in a loop whose launches never repeat.
constexpr std::size_t most_owner_entries = 64;
constexpr std::size_t most_copies = 24;

template <typename Entry>
void remove_from(std::vector<Entry>& entries, const regions::region& elements) {
  for (Entry& entry : entries) {
    if (regions::meet(entry.live, elements)) entry.live -= elements;
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.live.empty(); });
}

void add_to(std::vector<ownership::entry>& entries,
            const std::shared_ptr<const distribution>& holders, const regions::region& elements) {
  const auto same = std::ranges::find(entries, holders, &ownership::entry::holders);
  if (same != entries.end()) {
    same->live |= elements;
  } else if (!elements.empty()) {
    entries.push_back({holders, elements});
  }
}

/// Visits the launches that own some of `elements`, the newest first, until all are accounted for.
template <typename Visit>
void for_each_owner(const std::vector<ownership::entry>& owners, const regions::region& elements,
                    Visit visit) {
  int64_t left = elements.count();
  for (auto owner = owners.rbegin(); owner != owners.rend() && left > 0; ++owner) {
    const regions::region live = elements & owner->live;
    if (!live.empty()) visit(*owner->holders, live);
    left -= live.count();
  }
}

} // namespace

void ownership::forget(const regions::region& elements) {
  remove_from(owners_, elements);
  remove_from(copies_, elements);
  remove_from(sources_, elements);
}

void ownership::set_owners(const std::shared_ptr<const distribution>& writers,
                           const regions::region& elements) {
  forget(elements);
  add_to(owners_, writers, elements);
  if (owners_.size() > most_owner_entries) list_oldest_owners();
}

void ownership::list_oldest_owners() {
  const auto kept = owners_.begin() + most_owner_entries / 2;
  std::map<worker_id, regions::region_union> pieces;
  regions::region_union all;
  for (auto owner = owners_.begin(); owner != kept; ++owner) {
    regions_by_worker found;
    owner->holders->find(owner->live, found);
    for (auto& [worker, elements] : found) pieces[worker].add(std::move(elements));
    all.add(owner->live);
  }
  regions_by_worker listed;
  for (auto& [worker, elements] : pieces) listed[worker] = elements.finish();
  const regions::region live = all.finish();
  owners_.erase(owners_.begin() + 1, kept);
  owners_.front() = {std::make_shared<listed_distribution>(std::move(listed), live, true), live};
}

void ownership::add_copies(const std::shared_ptr<const distribution>& readers) {
  // Of one launch's ghost zones only the deepest is listed, or a loop would fill the list.
  regions::region live = readers->whole();
  for (entry& copy : copies_) {
    if (copy.holders->is_wider_than(*readers)) live -= copy.live;
    if (readers->is_wider_than(*copy.holders)) copy.live = {};
  }
  std::erase_if(copies_, [](const entry& copy) { return copy.live.empty(); });
  add_to(copies_, readers, live);
  // A copy that is forgotten is only sent again.
  if (copies_.size() > most_copies) copies_.erase(copies_.begin());
}

void ownership::drop_copies(const regions::region& elements) { remove_from(copies_, elements); }

source_slot ownership::add_source(const regions::region& elements) {
  forget(elements);
  int slot = 0;
  while (slot < std::ssize(sources_) && sources_[slot].slot == source_slot{slot}) ++slot;
  if (!elements.empty()) sources_.insert(sources_.begin() + slot, {source_slot{slot}, elements});
  return source_slot{slot};
}

regions::region ownership::without_owner(regions::region elements) const {
  // The newest are the likeliest to have them.
  for (auto owner = owners_.rbegin(); owner != owners_.rend() && !elements.empty(); ++owner) {
    if (meet(elements, owner->live)) elements -= owner->live;
  }
  return elements;
}

regions::region ownership::owned_by(worker_id worker, const regions::region& within) const {
  regions::region owned;
  for_each_owner(owners_, within, [&](const distribution& writers, const regions::region& live) {
    unite(owned, live & writers.of(worker));
  });
  return owned;
}

regions::region ownership::owned_by_others(worker_id worker, const regions::region& within) const {
  regions::region owned;
  for_each_owner(owners_, within, [&](const distribution& writers, const regions::region& live) {
    unite(owned, live - writers.of(worker));
  });
  return owned;
}

int64_t ownership::count_owned(const regions::region& within) const {
  int64_t count = 0;
  for_each_owner(owners_, within,
                 [&](const distribution&, const regions::region& live) { count += live.count(); });
  return count;
}

regions_by_worker ownership::owners_of(const regions::region& elements) const {
  regions_by_worker found;
  for_each_owner(owners_, elements, [&](const distribution& writers, const regions::region& live) {
    writers.find(live, found);
  });
  return found;
}

std::optional<worker_id> ownership::owner_of(int64_t element) const {
  const auto owner = std::find_if(owners_.rbegin(), owners_.rend(), [&](const entry& entry) {
    return has_element(entry.live, element);
  });
  return owner != owners_.rend() ? owner->holders->worker_with(element) : std::nullopt;
}

regions::region ownership::without_copy(worker_id worker, regions::region elements,
                                        bool agreed) const {
  for (auto copy = copies_.rbegin(); copy != copies_.rend() && !elements.empty(); ++copy) {
    if (agreed && !copy->holders->is_known_everywhere()) continue;
    const regions::region live = elements & copy->live;
    if (!live.empty()) elements -= live & copy->holders->of(worker);
  }
  return elements;
}

regions::region ownership::agreed_stale(worker_id worker, const regions::region& needed) const {
  return without_copy(worker, owned_by_others(worker, needed), true);
}

std::vector<regions::region> ownership::current_on(worker_id worker) const {
  std::vector<regions::region> pieces;
  for (const auto* entries : {&owners_, &copies_}) {
    for (const entry& each : *entries) pieces.push_back(each.live & each.holders->of(worker));
  }
  return pieces;
}

bool ownership::has_only_agreed_copies() const {
  return std::ranges::all_of(copies_,
                             [](const entry& copy) { return copy.holders->is_known_everywhere(); });
}

std::size_t ownership::hash() const {
  std::size_t seed = owners_.size();
  const auto mix = [&](const regions::region& live) {
    boost::hash_combine(seed, live.count());
    boost::hash_combine(seed, live.bounds().begin);
  };
  for (const auto* entries : {&owners_, &copies_}) {
    for (const entry& entry : *entries) {
      boost::hash_combine(seed, entry.holders.get());
      mix(entry.live);
    }
  }
  for (const source& entry : sources_) mix(entry.live);
  return seed;
}

std::size_t ownership::section_count() const {
  std::size_t count = 0;
  for (const entry& entry : owners_) count += entry.live.sections().size();
  for (const entry& entry : copies_) count += entry.live.sections().size();
  for (const source& entry : sources_) count += entry.live.sections().size();
  return count;
}

} // namespace dcl::planner
