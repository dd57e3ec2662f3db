// The last steps in making a clause, which compare what it says with what the kernel does.
#pragma once

#include "compiler/infer/clause.hpp"
#include "compiler/infer/shapes.hpp"

namespace dcl::infer {

struct guard_facts {
  situation& where;
  clause& made;
  const std::vector<coordinate>& coordinates;
  kind_set leaves;
  const std::vector<poly>& divisors;
};

/// That `value` is one which the lane or counter `variable` can have.
poly range_condition(const atom* variable, const poly& value, const launches& kernel);

/// Gives the clause the guards that make a difference. Leaving one out only widens it.
void keep_needed_guards(const guard_facts& facts);

/// Whether some item of the group is proved to touch each element that the clause names.
bool touches_all(const guard_facts& facts);

void rule_out_errors(const guard_facts& facts);

/// Changes the divisors, shifts and tables' indices that could stop the job where `printed` holds.
/// The value stays the same wherever the kernel computes it, as where `actual` holds.
poly without_errors(const poly& value, scope& printed, scope& actual);

/// Leaves out the assumptions that others imply, and makes the rest safe to evaluate.
void tidy_assumptions(std::vector<poly>& assumed, const kernel_summary& summary, launches& kernel);

} // namespace dcl::infer
