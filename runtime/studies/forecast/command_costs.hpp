// What a forecast reads off the commands that a rank would issue for a step.
#pragma once

#include "runtime/planning/commands/target.hpp"
#include "runtime/planning/planner/step.hpp"
#include "runtime/studies/forecast/prices.hpp"

namespace dcl::forecast {

/// The exchanges before and after the launch. `own` is a task of the step, and a rank by itself.
std::array<rank_traffic, 2> traffic_of(const planner::step& planned, const planner::task& own,
                                       const commands::target& on, const placement& placed);

struct launch_order {
  /// Of the part, what runs while its inputs travel.
  double hidden_fraction = 0;
  double pieces = 1;
};

launch_order launch_order_of(const planner::step& planned, const planner::task& own,
                             const commands::target& on);

} // namespace dcl::forecast
