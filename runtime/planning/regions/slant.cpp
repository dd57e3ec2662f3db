#include "runtime/planning/regions/slant.hpp"

namespace dcl::regions {
namespace {

slant with_repeats(slant whole, span kept) {
  for (edge& moved : whole.edges) moved = moved.after(kept.begin);
  whole.repeats = kept.size();
  return whole;
}

} // namespace

int64_t slant::edges_up_to(int64_t position) const {
  const int64_t repeat = repeat_at(position);
  if (repeat < 0) return 0;
  if (repeat >= repeats) return edge_count();
  const auto past =
      std::ranges::partition_point(edges, [&](edge e) { return e.after(repeat).at <= position; });
  return repeat * std::ssize(edges) + (past - edges.begin());
}

int64_t slant::first_from(int64_t from) const {
  const int64_t passed = edges_up_to(from);
  if (passed % 2 == 1) return from;
  return passed < edge_count() ? (*this)[passed].at : INT64_MAX;
}

int64_t slant::end_before(int64_t limit) const {
  const int64_t passed = edges_up_to(limit - 1);
  return passed % 2 == 1 ? limit : (*this)[passed - 1].at;
}

int64_t slant::count_below(int64_t limit) const {
  const int64_t whole = std::clamp<int64_t>(repeat_at(limit), 0, repeats);
  const wide_int steps_taken = wide_int{whole} * (whole - 1) / 2;
  wide_int below = 0;
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    const edge begin = edges[i];
    const edge end = edges[i + 1];
    below += wide_int{end.at - begin.at} * whole + (end.step - begin.step) * steps_taken;
    if (whole < repeats)
      below += span{begin.after(whole).at, std::min(end.after(whole).at, limit)}.size();
  }
  return static_cast<int64_t>(below);
}

slant slant::extended() const {
  // Positions, and their differences, must fit 64 bits.
  constexpr int64_t furthest = int64_t{1} << 61;
  span valid{-furthest, furthest};
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const edge own = edges[i];
    const edge next = i + 1 < edges.size() ? edges[i + 1] : edges.front().after(1);
    valid =
        where_not_negative(next.at - own.at - (i % 2 == 0 ? 1 : 0), next.step - own.step, valid);
  }
  valid = where_not_negative(wide_int{furthest} + edges.front().at, period(), valid);
  valid = where_not_negative(wide_int{furthest} - edges.front().at - period(), -period(), valid);
  return with_repeats(*this, hull(valid, {0, repeats}));
}

slant slant::around(span part) const {
  return with_repeats(*this, {repeat_at(part.begin), repeat_at(part.end - 1) + 1});
}

} // namespace dcl::regions
