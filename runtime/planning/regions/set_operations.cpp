// Union, intersection and difference, as one sweep over both lists of sections.
#include <algorithm>
#include <numeric>

#include "runtime/planning/regions/slant_operations.hpp"

namespace dcl::regions {
namespace {

using section = region::section;

void combine_within(const section* a, const section* b, span part, rule keep, region_builder& out);

/// Walks the repeats of `a` one by one, so that each step has one level of pattern less.
void combine_unrolled(const section& a, const section& b, span part, rule keep,
                      region_builder& out) {
  int64_t reached = part.begin;
  const auto take = [&](const section& inner) {
    const span shown{std::max(inner.begin, part.begin), std::min(inner.end, part.end)};
    combine_within(nullptr, &b, {reached, shown.begin}, keep, out);
    combine_within(&inner, &b, shown, keep, out);
    reached = shown.end;
  };
  if (a.slanted) {
    a.slanted->for_each_run(part, [&](span run) { take({run.begin, run.end}); });
  } else {
    for (int64_t origin = part.begin - floor_mod(part.begin, a.period); origin < part.end;
         origin += a.period) {
      for (auto inner = section_after(*a.pattern, part.begin - origin);
           inner != a.pattern->sections().end() && inner->begin + origin < part.end; ++inner) {
        take(shifted(*inner, origin));
      }
    }
  }
  combine_within(nullptr, &b, {reached, part.end}, keep, out);
}

void combine_repeats(const section& a, const section& b, span part, rule keep,
                     region_builder& out) {
  drift_slowly(a, b, part) ? combine_drifting(a, b, part, keep, out)
                           : combine_unrolled(a, b, part, keep, out);
}

/// Two patterns make one whose period is a multiple of both, if that repeats within the part.
void combine_patterns(const section& a, const section& b, span part, rule keep,
                      region_builder& out) {
  if (a.period < b.period) return combine_patterns(b, a, part, keep.mirrored(), out);
  const wide_int common = wide_int{a.period / std::gcd(a.period, b.period)} * b.period;
  if (a.slanted || b.slanted || common * 2 > part.size())
    return combine_repeats(a, b, part, keep, out);
  const auto period = static_cast<int64_t>(common);
  region_builder pattern;
  combine_repeats(a, b, {0, period}, keep, pattern);
  out.append({part.begin, part.end, period, std::make_shared<region>(pattern.finish())});
}

/// Throughout `part`, each side is one section or, where it is null, a gap.
void combine_within(const section* a, const section* b, span part, rule keep, region_builder& out) {
  if (part.empty()) return;
  if (a != nullptr && !a->is_solid()) {
    if (b != nullptr && !b->is_solid()) return combine_patterns(*a, *b, part, keep, out);
    return combine_within(b, a, part, keep.mirrored(), out);
  }
  const bool in_b = a != nullptr ? keep.both : keep.only_second;
  const bool outside_b = a != nullptr && keep.only_first;
  if (b == nullptr || b->is_solid() || in_b == outside_b) {
    if (b != nullptr ? in_b : outside_b) out.append(part);
  } else if (in_b) {
    out.append({part.begin, part.end, b->period, b->pattern, b->slanted});
  } else if (b->slanted) {
    append_gaps(*b->slanted, part, out);
  } else {
    out.append({part.begin, part.end, b->period,
                std::make_shared<region>(region({0, b->period}) - *b->pattern)});
  }
}

region combine(const region& first, const region& second, span within, rule keep) {
  region_builder out;
  auto a = section_after(first, within.begin);
  auto b = section_after(second, within.begin);
  for (int64_t at = within.begin; at < within.end;) {
    int64_t next = within.end;
    const auto section_at = [&](auto& cursor, const region& set) -> const section* {
      if (cursor != set.sections().end() && cursor->end <= at) ++cursor;
      if (cursor == set.sections().end()) return nullptr;
      next = std::min(next, cursor->begin <= at ? cursor->end : cursor->begin);
      return cursor->begin <= at ? &*cursor : nullptr;
    };
    const section* in_first = section_at(a, first);
    const section* in_second = section_at(b, second);
    combine_within(in_first, in_second, {at, next}, keep, out);
    at = next;
  }
  return out.finish();
}

span common_bounds(const region& a, const region& b) {
  return intersection(a.bounds(), b.bounds());
}

bool may_meet(const section& a, const section& b) {
  const span both{std::max(a.begin, b.begin), std::min(a.end, b.end)};
  for (const section* side : {&a, &b}) {
    if (!side->is_solid() && pattern_first_from(*side, both.begin) >= both.end) return false;
  }
  return !a.pattern || !b.pattern || a.period != b.period ||
         !common_bounds(*a.pattern, *b.pattern).empty();
}

/// False only if they share nothing. Most pairs that the planner tries do not, and this builds
/// nothing.
bool may_meet(const region& first, const region& second) {
  const span both = common_bounds(first, second);
  if (both.empty()) return false;
  auto a = section_after(first, both.begin);
  auto b = section_after(second, both.begin);
  while (a != first.sections().end() && b != second.sections().end()) {
    if (a->begin < b->end && b->begin < a->end && may_meet(*a, *b)) return true;
    ++(a->end < b->end ? a : b);
  }
  return false;
}

} // namespace

region operator|(const region& a, const region& b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  return combine(a, b, hull(a.bounds(), b.bounds()), {true, true, true});
}

region operator&(const region& a, const region& b) {
  if (!may_meet(a, b)) return {};
  if (b.is_solid()) return a.clipped(b.bounds());
  return combine(a, b, common_bounds(a, b), {false, false, true});
}

region operator-(const region& a, const region& b) {
  if (!may_meet(a, b)) return a;
  return combine(a, b, a.bounds(), {true, false, false});
}

bool operator==(const region& a, const region& b) {
  return a.count() == b.count() && a.bounds() == b.bounds() &&
         (a.is_solid() || (a & b).count() == a.count());
}

bool meet(const region& a, const region& b) { return !(a & b).empty(); }

} // namespace dcl::regions
