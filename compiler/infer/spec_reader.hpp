// A reader of a spec's expressions as polynomials, so that proofs can use its sizes and
// requirements.
#pragma once

#include "compiler/infer/launches.hpp"

namespace dcl::infer {

class spec_reader {
public:
  spec_reader(const spec_index& spec, launches& into)
      : symbols(into.symbols_), spec_(spec), into_(into) {}

  /// What it cannot follow, such as arithmetic on reals, becomes a setting of its own.
  poly value_of(const checked::term& value);
  poly setting(interval range, std::optional<wide> typical = {});

  /// The bounds of the loops whose variables have been met.
  std::vector<fact> loop_facts;
  /// Gives the terms that only a meta-function has.
  std::function<std::optional<poly>(const checked::term&)> meta_value;
  /// All readers for one kernel share them, so that a clause and an argument can name one value.
  std::map<std::size_t, poly>& symbols;

private:
  poly compute(const checked::term& value);
  poly operation_value(const checked::term& value);
  poly symbol_value(std::size_t index);
  poly loop_variable(const checked::term& range);
  poly setting_like(interval range, const poly& usual);

  const spec_index& spec_;
  launches& into_;
  int depth_ = 0;
};

} // namespace dcl::infer
