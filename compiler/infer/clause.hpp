// One slice of a meta-function, before it becomes text.
#pragma once

#include "compiler/infer/situation.hpp"

namespace dcl::infer {

constexpr kind_set kinds_that_may_fail =
    kinds(kind::quotient, kind::remainder, kind::ceil_quotient, kind::shift_right, kind::power,
          kind::lookup, kind::element);

struct index_range {
  /// Without ends it is `*`.
  std::optional<poly> first, last;
  poly step = 1;
  bool wraps = false;
  friend bool operator==(const index_range&, const index_range&) = default;
};

struct clause_loop {
  const atom* variable;
  index_range over;
  friend bool operator==(const clause_loop&, const clause_loop&) = default;
};

struct clause {
  std::string word;
  std::size_t parameter = 0;
  std::vector<index_range> indices{{}};
  /// Those that mention no loop's variable stand outside the loops.
  std::vector<poly> guards{};
  std::vector<clause_loop> loops{};
  /// Why it is wide, or "".
  std::string note{};

  /// All that its text would mention.
  [[nodiscard]] std::vector<poly> values() const;
  [[nodiscard]] bool has(kind_set wanted) const;
};

/// Makes the clauses of one meta-function, so that equal loops have one variable.
class slicer {
public:
  slicer(const kernel_summary& summary, per unit) : summary_(summary), unit_(unit) {}

  /// With the word `reads`, `writes`, or `overwrites` if that is wanted and is proved.
  clause slice(situation where, bool may_overwrite);

private:
  class builder;

  const kernel_summary& summary_;
  per unit_;
  std::vector<std::pair<std::size_t, clause_loop>> loops_by_depth_;
};

/// Joins neighbours, and leaves out what other clauses cover.
void merge_clauses(std::vector<clause>& clauses, launches& kernel);

} // namespace dcl::infer
