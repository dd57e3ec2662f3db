// Proofs that a written clause names all that an access touches, and no more than a kernel sets.
// They hold for each work-item, or under `per group` each group, and so for any cut or tile.
#pragma once

#include "compiler/infer/written_function.hpp"

namespace dcl::infer {

/// Whether the clause names all of its buffer, under no condition.
bool names_everything(const written_clause& one);

/// Whether the clauses name each element that the access touches within its buffer.
bool is_covered(const situation& touched, const std::vector<written_clause>& clauses);

/// Whether the inferred `overwrites` clauses, which name only what is surely set, name each element
/// that `promised` does. `known` has the assumptions that they rest on.
bool is_overwritten(const written_clause& promised, const std::vector<clause>& sure, scope known);

} // namespace dcl::infer
