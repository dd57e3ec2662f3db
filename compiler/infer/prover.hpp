// Proofs by contradiction, which split cases and know what each operation implies.
#pragma once

#include "compiler/infer/polynomial.hpp"

namespace dcl::infer {

/// A condition that holds, and that a proof takes up once it meets one of the triggers.
struct fact {
  poly condition;
  atom_list triggers;

  /// Any atom in it is a trigger.
  static fact of(const poly& condition) { return {condition, condition.all_atoms()}; }
};

/// True only if `claim` is false wherever the facts hold.
bool is_refuted(const poly& claim, const std::vector<const fact*>& facts, atom_pool& pool);

} // namespace dcl::infer
