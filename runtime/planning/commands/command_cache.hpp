// A cache that lowers each step once for each situation that it is run in, so that a loop's steps
// are look-ups.
#pragma once

#include "runtime/planning/commands/lowering.hpp"

namespace dcl::commands {

/// The lists are kept with their steps, and go when the planner forgets those. So only one cache
/// may be given any one step.
class command_cache {
public:
  /// Its target may be added to, but not otherwise changed.
  explicit command_cache(target on) : on(std::move(on)) {}

  [[nodiscard]] const laid_out_step& layout_of(const planner::step& planned) const;
  /// As `lower`, or with `has_runner` as `lower_for_runner`. The list lasts until the next call.
  [[nodiscard]] const command_list& list_for(const planner::step& planned, inputs_state inputs,
                                             const planner::step* next, bool has_runner) const;

  target on;
};

} // namespace dcl::commands
