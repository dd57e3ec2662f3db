// The lowering, which turns a step into the commands that carry it out on one rank. It touches no
// device or network, and equal arguments give equal lists.
#pragma once

#include <span>

#include "runtime/planning/commands/message_layout.hpp"

namespace dcl::commands {

/// A step whose messages have been given their places in memory, which all its lists share.
struct laid_out_step {
  /// `tasks` are the step's own for one rank, by local id. The step outlives this.
  laid_out_step(const planner::step& planned, std::span<const planner::task> tasks,
                const target& on);

  const planner::step& planned;
  std::span<const planner::task> tasks;
  /// These two are by local id, or empty if no worker of the rank takes part.
  std::vector<message_layout> inputs;
  std::vector<message_layout> results;
};

/// How far the step before has brought a step's inputs.
enum class inputs_state : std::uint8_t { not_started, in_flight, delivered };

/// Where that is worth it, the list runs the edges of each part first, and the interior while the
/// inputs of `next` travel. Failing that, it runs the interior while the step's own inputs travel.
/// `next` may be null.
command_list lower(const laid_out_step& current, inputs_state inputs, const laid_out_step* next,
                   const target& on);

/// The same with no overlap, for a step whose launch is left to a runner.
command_list lower_for_runner(const laid_out_step& current, inputs_state inputs, const target& on);

/// Only delivers the step's inputs.
command_list lower_inputs(const laid_out_step& current, inputs_state inputs, const target& on);

} // namespace dcl::commands
