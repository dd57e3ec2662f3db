#include "compiler/infer/unrolled.hpp"

namespace dcl::infer {
namespace {

constexpr int most_unrolled = 16;
/// Where the lanes of a warp share a row.
constexpr int most_unrolled_by_lanes = 32 * most_unrolled;

void interleave_with(std::vector<clause>& clauses, std::size_t& first, std::size_t d) {
  const clause start = clauses[first];
  const index_range& range = start.indices[d];
  if (!range.step.is_constant() || range.step.offset() < 2 || range.step.offset() > most_unrolled ||
      start.word == "overwrites")
    return;
  std::set<std::size_t, std::greater<>> others;
  poly last = *range.last;
  for (int shift = 1; shift < range.step.offset(); ++shift) {
    const auto follows = [&](const clause& other) {
      if (other.indices.size() != start.indices.size() || !other.indices[d].first) return false;
      std::vector<index_range> indices = start.indices;
      indices[d] = {*range.first + shift, other.indices[d].last, range.step, range.wraps};
      return other.parameter == start.parameter && other.word == start.word &&
             other.guards == start.guards && other.loops == start.loops &&
             other.indices == indices && (*other.indices[d].last - last).is_constant();
    };
    const auto found = std::ranges::find_if(clauses, follows);
    if (found == clauses.end()) return;
    last = maximum(last, *found->indices[d].last);
    others.insert(found - clauses.begin());
  }
  clauses[first].indices[d] = {range.first, last, 1, range.wraps};
  for (const std::size_t gone : others) {
    clauses.erase(clauses.begin() + static_cast<std::ptrdiff_t>(gone));
    if (gone < first) --first;
  }
}

std::optional<index_range> joined(const index_range& a, const index_range& b, scope& anywhere) {
  const auto is_long = [](const index_range& range) {
    return range.first && !range.wraps && !(*range.last - *range.first).is_constant();
  };
  if (!is_long(a) || !is_long(b)) return std::nullopt;
  // Down a column of a flat matrix, the pieces go in whole rows.
  const poly& shorter = a.step.exactly_divided(b.step) ? b.step : a.step;
  const poly unit = shorter.is_constant() ? 1 : shorter;
  const int most = a.first->has(kinds(kind::element)) ? most_unrolled_by_lanes : most_unrolled;
  for (const poly& value : {a.step, b.step, *a.first - *b.first}) {
    const std::optional<poly> count = value.exactly_divided(unit);
    if (!count || !count->is_constant() || magnitude(count->offset()) > most) return std::nullopt;
  }
  scope known = anywhere.with(less(0, unit));
  const bool ends_later = known.proves(at_most(*b.last, *a.last));
  if (!ends_later && !known.proves(at_most(*a.last, *b.last))) return std::nullopt;
  const bool starts_first = (*a.first - *b.first).exactly_divided(unit)->offset() < 0;
  return index_range{starts_first ? a.first : b.first, ends_later ? a.last : b.last, unit};
}

/// Whether both are `x[list[k]]` in a loop over `k`.
bool follow_one_list(const clause& a, const clause& b) {
  if (a.loops.size() != 1 || b.loops.size() != 1 || a.indices.size() != 1) return false;
  const index_range& index = a.indices[0];
  const atom* element = index.first.value_or(0).as(kind::element);
  if (element == nullptr || element->operands[0] != a.loops[0].variable ||
      index.first != index.last)
    return false;
  const poly theirs = replaced(element, a.loops[0].variable, b.loops[0].variable);
  return b.indices[0] == index_range{theirs, theirs, 1, index.wraps};
}

} // namespace

void interleave(std::vector<clause>& clauses) {
  for (std::size_t i = 0; i < clauses.size(); ++i) {
    for (std::size_t d = 0; d < clauses[i].indices.size(); ++d) interleave_with(clauses, i, d);
  }
}

bool join_unrolled(clause& kept, const clause& other, scope& anywhere) {
  if (kept.word != "reads" || other.word != "reads" || kept.parameter != other.parameter ||
      kept.indices.size() != other.indices.size())
    return false;
  clause both = kept;
  std::erase_if(both.guards, [&](const poly& one) { return !holds(other.guards, one); });
  // Each piece has its own test of the loop's length. Another guard may make a value safe.
  const auto loses_guard = [&](const clause& piece) {
    const bool may_fail = piece.has(kinds_that_may_fail & ~kinds(kind::element, kind::shift_right));
    return std::ranges::any_of(piece.guards, [&](const poly& one) {
      return !holds(both.guards, one) && (may_fail || one.has(kinds(kind::stepper)) ||
                                          !(one.is_uniform() || one.has(kinds(kind::element))));
    });
  };
  if (loses_guard(kept) || loses_guard(other)) return false;
  index_range* own = nullptr;
  const index_range* theirs = nullptr;
  if (follow_one_list(kept, other)) {
    std::tie(own, theirs) = std::pair(&both.loops[0].over, &other.loops[0].over);
  } else {
    const auto [mine, yours] = std::ranges::mismatch(both.indices, other.indices);
    if (kept.loops != other.loops || mine == both.indices.end() ||
        !std::equal(mine + 1, both.indices.end(), yours + 1))
      return false;
    std::tie(own, theirs) = std::pair(&*mine, &*yours);
  }
  const std::optional<index_range> range = joined(*own, *theirs, anywhere);
  if (!range || (!range->step.is_constant() &&
                 !anywhere.with(all_of(both.guards)).proves(less(0, range->step))))
    return false;
  *own = *range;
  kept = std::move(both);
  return true;
}

} // namespace dcl::infer
