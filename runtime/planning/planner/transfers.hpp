// The part of the planner that works out, for one worker, what must move. Sender and receiver
// derive the same segments.
#pragma once

#include "runtime/planning/planner/ownership.hpp"
#include "runtime/planning/planner/step.hpp"

namespace dcl::planner {

void add_span(task& planned, buffer_id buffer, const regions::region& elements);

/// Reads from their sources those of `wanted` that have one, and that the worker has no copy of.
void add_source_reads(task& planned, buffer_id buffer, const ownership& held,
                      const regions::region& wanted);

/// Brings every worker's region of `needs` up to date.
void add_inputs(task& planned, buffer_id buffer, const ownership& held, const distribution& needs);

/// Sends every worker's region of `changed` to the owners, which all of those elements have.
void add_results(task& planned, buffer_id buffer, const ownership& held,
                 const distribution& changed, merge_rule rule);

} // namespace dcl::planner
