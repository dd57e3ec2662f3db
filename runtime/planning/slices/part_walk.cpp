#include "runtime/planning/slices/part_walk.hpp"

#include <algorithm>

#include "runtime/planning/slices/item_walk.hpp"

namespace dcl::slices {
namespace {

/// An instruction takes about this many times as long for a cell as for an item.
constexpr int64_t cost_of_cell = 16;

bool knows_all(const walk_result& found) {
  return std::ranges::all_of(
      found.accesses, [](const walk_findings& some) { return some.known == knowledge::exact; });
}

/// A few from the middle.
group_box sample_of(group_box groups, const geometry& sizes) {
  constexpr int64_t most_items = 1 << 14;
  const int64_t wanted = std::min(groups.count() / 32, most_items / sizes.items_in_group());
  for (int d = 2; d >= 0; --d) {
    span& along = groups.along.at(d);
    const int64_t kept =
        std::clamp<int64_t>(wanted / (groups.count() / along.size()), 1, along.size());
    along.begin += (along.size() - kept) / 2;
    along.end = along.begin + kept;
  }
  return groups;
}

} // namespace

walk_result walk_part(walk_request asked, const group_box& groups) {
  if (groups.empty()) return {};
  const int64_t most_work = asked.most_work;
  asked.longest_visit = INT64_MAX;
  const auto by_cells = [&](int64_t work) {
    asked.most_work = work;
    return slice_walk(asked).over(groups);
  };
  const auto by_items = [&](const group_box& some, int64_t work) {
    asked.most_work = work;
    return walk_items(asked, some);
  };

  const group_box sample = sample_of(groups, asked.launch.sizes);
  const int64_t samples = groups.count() / sample.count();
  walk_result tried = by_items(sample, most_work / samples);
  if (sample == groups && knows_all(tried)) return tried;
  // Cells get a quarter of the time that items would take.
  const int64_t first_work =
      (knows_all(tried) ? tried.work * samples / 4 : most_work) / cost_of_cell;
  walk_result cells = by_cells(first_work);
  if (knows_all(cells) || (tried.is_out_of_work && cells.is_out_of_work)) return cells;
  walk_result items = by_items(groups, most_work);
  if (knows_all(items)) return items;
  // Only cells keep the paths of a guess apart, and can follow a loop that data ends.
  if (cells.is_out_of_work && knows_all(tried)) cells = by_cells(most_work / cost_of_cell);
  for (std::size_t kind = 0; kind < 2; ++kind) {
    if (cells.accesses.at(kind).known != knowledge::exact)
      cells.accesses.at(kind) = std::move(items.accesses.at(kind));
  }
  return cells;
}

} // namespace dcl::slices
