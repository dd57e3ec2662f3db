// A whole meta-function, from a kernel's accesses.
#pragma once

#include "compiler/infer/clause.hpp"

namespace dcl::infer {

struct inferred_function {
  per unit = per::item;
  std::vector<clause> clauses;
  /// For each parameter, what its clauses assume of the launch.
  std::vector<std::vector<poly>> assumed;
  /// For each parameter, the word of a clause that names all of its buffer, or "" if it is unused.
  std::vector<std::string> widest_words;
  /// Why no launch may be cut, or "".
  std::string why_whole;
};

/// Chooses the unit unless it is given. Throws too_complex, or input_error if no meta-function
/// would pass the checker.
inferred_function infer_function(const kernel_summary& summary, launches& kernel,
                                 std::optional<per> unit = {});

/// One that names all of each buffer, for a kernel whose proofs take too long. Address slices may
/// still narrow it at a launch.
inferred_function widest_function(const kernel_summary& summary, const launches& kernel);

} // namespace dcl::infer
