#include "runtime/planning/planner/access_set.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "runtime/planning/planner/wrapped_boxes.hpp"

namespace dcl::planner {

access_set::access_set(std::shared_ptr<const clauses::launch_facts> launch,
                       std::vector<int> accesses, int64_t most_cells)
    : launch_(std::move(launch)), accesses_(std::move(accesses)) {
  for (const int index : accesses_) {
    const clauses::access& touched = launch_->function->accesses[index];
    const std::optional<clauses::footprint> found =
        touched.indirection > 0
            ? std::nullopt
            : footprint_of(*launch_, touched, group_box::whole(launch_->sizes), most_cells);
    if (!found) {
      is_regular_ = false;
    } else if (!found->elements.empty()) {
      const int64_t count_if_apart = whole_.count() + found->elements.count();
      whole_ |= found->elements;
      separate_along_ &= whole_.count() == count_if_apart ? found->separate_along : 0;
      std::optional<clauses::box_access> box =
          boxes_ ? clauses::box_access::of(*launch_, touched) : std::nullopt;
      box ? boxes_->push_back(std::move(*box)) : boxes_.reset();
    }
  }
  if (!is_regular_) {
    whole_ = span{0, volume(extents())};
    separate_along_ = 0;
    boxes_.reset();
  }
}

regions::region access_set::of(const group_box& groups) const {
  regions::region all;
  const auto add = [&](regions::region more) { all = all.empty() ? std::move(more) : all | more; };
  for_each_box(launch_->sizes, groups, [&](const group_box& within) {
    if (stray_notes none; !boxes_) return add(inspect(within, {}, none));
    for (const clauses::box_access& box : *boxes_) add(box.elements(within));
  });
  return all;
}

regions::region access_set::inspect(const group_box& groups, const clauses::index_buffers& indices,
                                    stray_notes& strays) const {
  constexpr int64_t most_cells = int64_t{1} << 32;
  regions::region all;
  for (const int index : accesses_) {
    const clauses::access& touched = launch_->function->accesses[index];
    const std::optional<clauses::footprint> found =
        footprint_of(*launch_, touched, groups, most_cells, indices);
    if (!found) {
      throw input_error(
          fmt::format(
              "this clause has to be evaluated one index at a time, over {} times for one "
              "part\nWrite it as a range, even one that names more than the kernel touches.",
              most_cells),
          touched.where);
    }
    all |= found->elements;
    if (found->stray) strays.by_access.emplace(index, *found->stray);
    strays.least_dropped = std::min(strays.least_dropped, found->least_dropped);
  }
  return all;
}

} // namespace dcl::planner
