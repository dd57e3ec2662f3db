#include "runtime/planning/planner/overlap.hpp"

#include <algorithm>

#include "runtime/planning/planner/cut.hpp"

namespace dcl::planner {
namespace {

/// Elements that the interior must not touch through a set of accesses.
struct hazard {
  const access_set* set;
  regions::region elements;
};

regions::region elements_of(const std::vector<message>& messages, buffer_id buffer) {
  regions::region all;
  for (const message& next : messages) {
    for (const segment& carried : next.segments) {
      if (carried.buffer == buffer) all |= carried.elements;
    }
  }
  return all;
}

std::vector<hazard> hazards_of(const step& launched, const exchange& during) {
  std::vector<hazard> hazards;
  for (const buffer_use& use : launched.uses) {
    const regions::region arriving = elements_of(during.receives, use.buffer);
    const regions::region moving = arriving | elements_of(during.sends, use.buffer);
    const auto avoid = [&](const std::shared_ptr<const access_set>& set,
                           const regions::region& elements) {
      if (set && !elements.empty()) hazards.push_back({set.get(), elements});
    };
    // One set may play several of these parts.
    avoid(use.needs, arriving);
    avoid(use.writes, moving);
    for (const buffer_use::merged& merge : use.merges) avoid(merge.elements, moving);
  }
  return hazards;
}

/// The least n up to `most` that is `enough`, as `most` is. The answer is usually small.
template <typename Enough>
int64_t least_that_is(int64_t most, Enough enough) {
  int64_t low = 0;
  int64_t high = 0;
  for (; high < most && !enough(high); high = std::min(most, high * 2 + 1)) low = high + 1;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    enough(middle) ? high = middle : low = middle + 1;
  }
  return high;
}

/// Grows a box from the middle of the part, one cut dimension after another.
group_box interior_of(const step& launched, const group_box& part,
                      const std::vector<hazard>& hazards, int workers) {
  const auto is_clear = [&](const group_box& box) {
    return std::ranges::none_of(hazards, [&](const hazard& h) {
      return !h.set->is_regular() || meet(h.set->of(box), h.elements);
    });
  };
  group_box box = part;
  triple grain{};
  for (int d = 0; d < 3; ++d) {
    if ((launched.cut_dimensions & (1U << d)) == 0) continue;
    grain[d] = grain_of(launched.launch->sizes, d, workers);
    const int64_t middle = part.along[d].begin + part.along[d].size() / grain[d] / 2 * grain[d];
    box.along[d] = {middle, std::min(middle + grain[d], part.along[d].end)};
  }
  if (!is_clear(box)) return {};
  for (int d = 2; d >= 0; --d) {
    if (grain[d] == 0) continue;
    span& reach = box.along[d];
    const span whole = part.along[d];
    const span start = reach;
    const auto leave_before = [&](int64_t grains) {
      reach.begin = whole.begin + grains * grain[d];
      return is_clear(box);
    };
    const auto leave_after = [&](int64_t grains) {
      reach.end = whole.end - grains * grain[d];
      return is_clear(box);
    };
    reach.begin = whole.begin +
                  grain[d] * least_that_is((start.begin - whole.begin) / grain[d], leave_before);
    reach.end =
        whole.end - grain[d] * least_that_is((whole.end - start.end) / grain[d], leave_after);
  }
  return is_clear(box) ? box : group_box{};
}

} // namespace

part_pieces pieces_of(const step& launched, const group_box& part, const exchange& during,
                      int workers) {
  if (part.empty()) return {};
  if (part.cycle.period > 0) return {{}, {part}};
  const group_box interior = interior_of(launched, part, hazards_of(launched, during), workers);
  if (interior.count() * 2 < part.count()) return {{}, {part}};

  part_pieces pieces{interior, {}};
  group_box rest = part;
  for (int d = 2; d >= 0; --d) {
    for (const span edge : {span{part.along[d].begin, interior.along[d].begin},
                            span{interior.along[d].end, part.along[d].end}}) {
      rest.along[d] = edge;
      if (!edge.empty()) pieces.edges.push_back(rest);
    }
    rest.along[d] = interior.along[d];
  }
  return pieces;
}

} // namespace dcl::planner
