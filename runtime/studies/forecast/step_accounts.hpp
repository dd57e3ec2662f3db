// The accounting that adds a planned step's bytes and time to a tally.
#pragma once

#include "runtime/planning/commands/target.hpp"
#include "runtime/planning/planner/job_state.hpp"
#include "runtime/studies/forecast/dry_job.hpp"
#include "runtime/studies/forecast/tally.hpp"

namespace dcl::forecast {

/// How often a step is run.
struct step_runs {
  double times = 0;
  /// In multiples of the step's own work-items. It differs where the step stands for others.
  double work = 0;
  /// The times for which it reads its sources. One that is repeated by estimate does not.
  double reads = 0;
  /// The times for which it is not replayed.
  double planned = 0;
};

/// Ranks are taken to go in step, so a step takes as long as its slowest rank. `loaded` are the
/// buffers whose sources are files.
void account_for(const planner::step& planned, step_runs runs, const dry_job& played,
                 const planner::job_state& job, const commands::target& on,
                 const std::set<buffer_id>& loaded, statement_tally& statement, tally& into);

double items_of(const geometry& sizes, const group_box& groups);

} // namespace dcl::forecast
