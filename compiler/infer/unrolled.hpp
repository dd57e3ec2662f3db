// A rewrite that puts together the clauses that come from the pieces of a loop which a compiler has
// unrolled.
#pragma once

#include "compiler/infer/clause.hpp"

namespace dcl::infer {

/// Joins ranges with one step, each of which starts just after the last.
void interleave(std::vector<clause>& clauses);

/// Makes `kept` serve for both, if they read long ranges that start close together. It may then
/// name a few more elements than they did.
bool join_unrolled(clause& kept, const clause& other, scope& anywhere);

} // namespace dcl::infer
