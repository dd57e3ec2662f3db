// The analysis that divides an access into parts that can be evaluated on their own.
#pragma once

#include "runtime/planning/clauses/meta_function.hpp"

namespace dcl::clauses {

/// Fills in the factors of `described`, and what it depends on. A box of work-items then costs
/// the sum, and not the product, of what its dimensions cost.
void factorise(access& described, const std::vector<enclosure>& enclosures,
               const std::vector<access_index>& indices, const std::vector<node>& nodes);

} // namespace dcl::clauses
