// What an operation gives on numbers, and on ranges of them.
#pragma once

#include "compiler/infer/polynomial.hpp"

namespace dcl::infer {

std::optional<wide> folded(kind is, const std::vector<wide>& operands, int index);
interval range_of(kind is, const std::vector<poly>& operands, int index);

} // namespace dcl::infer
