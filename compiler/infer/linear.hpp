// A test of whether inequalities contradict each other, with each product of atoms taken as one
// unknown.
#pragma once

#include "compiler/infer/polynomial.hpp"

namespace dcl::infer {

/// True only if no integers make all of these at least 0.
bool are_contradictory(const std::vector<poly>& inequalities, atom_pool& pool);

} // namespace dcl::infer
