// Fewer and larger clauses that name the same elements, or a few more.
#include "compiler/infer/unrolled.hpp"

namespace dcl::infer {
namespace {

/// Clauses are compared in pairs.
constexpr std::size_t most_to_compare = 300;

class merger {
public:
  merger(std::vector<clause>& clauses, launches& kernel) : clauses_(clauses), anywhere_(kernel) {}

  void run() {
    if (clauses_.size() <= most_to_compare) interleave(clauses_);
    for (const bool over_gaps : {false, true}) {
      for (bool has_changed = clauses_.size() <= most_to_compare; has_changed;) {
        has_changed = false;
        for (std::size_t i = 0; i < clauses_.size(); ++i) {
          for (std::size_t j = clauses_.size(); j-- > i + 1;) {
            if (!absorb(clauses_[i], clauses_[j], over_gaps)) continue;
            clauses_.erase(clauses_.begin() + static_cast<std::ptrdiff_t>(j));
            has_changed = true;
          }
        }
      }
    }
  }

private:
  static bool is_whole(const clause& one) {
    return std::ranges::none_of(one.indices,
                                [](const index_range& range) { return range.first.has_value(); });
  }

  bool is_at_most(const poly& a, const poly& b) {
    const poly gap = b - a;
    return gap.is_constant()
               ? gap.offset() >= 0
               : gap.has(kinds(kind::minimum, kind::maximum)) && anywhere_.proves(at_most(a, b));
  }

  bool covers(const index_range& outer, const index_range& inner) {
    if (!outer.first || outer == inner) return true;
    return inner.first && (outer.wraps || !inner.wraps) &&
           (outer.step == 1 || (outer.step == inner.step &&
                                (*outer.first - *inner.first).exactly_divided(outer.step))) &&
           is_at_most(*outer.first, *inner.first) && is_at_most(*inner.last, *outer.last);
  }

  bool covers(const clause& outer, const clause& inner) {
    const bool is_as_strong = outer.word == inner.word ||
                              (outer.word == "writes" && inner.word == "reads") ||
                              (outer.word == "writes" && inner.word == "overwrites");
    if (outer.parameter != inner.parameter || !is_as_strong ||
        (!outer.loops.empty() && outer.loops != inner.loops) ||
        !std::ranges::all_of(outer.guards,
                             [&](const poly& one) { return holds(inner.guards, one); }))
      return false;
    return is_whole(outer) ||
           std::ranges::equal(outer.indices, inner.indices,
                              [&](const auto& a, const auto& b) { return covers(a, b); });
  }

  /// Makes `kept` name the elements of both, if that names few others or none.
  bool absorb(clause& kept, const clause& other, bool over_gaps) {
    if (covers(kept, other)) return true;
    if (covers(other, kept)) {
      kept = other;
      return true;
    }
    if (over_gaps && join_unrolled(kept, other, anywhere_)) return true;
    if (kept.parameter != other.parameter || kept.word != other.word || kept.loops != other.loops ||
        kept.indices.size() != other.indices.size())
      return false;
    if (kept.indices == other.indices) return join_guards(kept, other);
    const auto differs = std::ranges::mismatch(kept.indices, other.indices);
    if (kept.guards != other.guards ||
        !std::equal(differs.in1 + 1, kept.indices.end(), differs.in2 + 1))
      return false;
    const index_range& a = *differs.in1;
    const index_range& b = *differs.in2;
    if (!a.first || !b.first || a.step != 1 || b.step != 1 || a.wraps != b.wraps ||
        !(*a.first - *b.first).is_constant() || !(*a.last - *b.last).is_constant() ||
        !(*a.last - *a.first).is_constant())
      return false;
    const bool leads = (*a.first - *b.first).offset() < 0;
    clause gap = kept;
    index_range& between = gap.indices[differs.in1 - kept.indices.begin()];
    between.first = *(leads ? a : b).last + 1;
    between.last = *(leads ? b : a).first - 1;
    if ((*between.last - *between.first).offset() >= 0 &&
        !(over_gaps && kept.word == "reads" &&
          std::ranges::any_of(clauses_, [&](const clause& third) { return covers(third, gap); })))
      return false;
    *differs.in1 = {minimum(*a.first, *b.first), maximum(*a.last, *b.last), 1, a.wraps};
    return true;
  }

  /// The two arms of an `if` often touch one element.
  bool join_guards(clause& kept, const clause& other) {
    std::vector<poly> common = kept.guards;
    std::erase_if(common, [&](const poly& one) { return !holds(other.guards, one); });
    if (kept.has(kinds_that_may_fail) || other.has(kinds_that_may_fail) ||
        !anywhere_.with(all_of(common)).proves(any_of({all_of(kept.guards), all_of(other.guards)})))
      return false;
    kept.guards = std::move(common);
    return true;
  }

  std::vector<clause>& clauses_;
  scope anywhere_;
};

} // namespace

std::vector<poly> clause::values() const {
  std::vector<poly> all = guards;
  const auto add = [&](const index_range& range) {
    if (range.first) all.insert(all.end(), {*range.first, *range.last, range.step});
  };
  for (const clause_loop& loop : loops) add(loop.over);
  for (const index_range& range : indices) add(range);
  return all;
}

bool clause::has(kind_set wanted) const {
  return std::ranges::any_of(values(), [&](const poly& value) { return value.has(wanted); });
}

void merge_clauses(std::vector<clause>& clauses, launches& kernel) {
  merger(clauses, kernel).run();
}

} // namespace dcl::infer
