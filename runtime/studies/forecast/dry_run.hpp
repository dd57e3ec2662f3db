// A dry run, which plays a plan through the real planner and pipeline, with no device and no other
// rank.
#pragma once

#include "runtime/run/setup/declarations.hpp"
#include "runtime/studies/forecast/dry_job.hpp"
#include "runtime/studies/forecast/tally.hpp"

namespace dcl::forecast {

/// A built program's job.
struct planned_job {
  const job_description& described;
  const setup::job_settings& settings;
  void (*plan)(job&);
};

/// Gives nothing if the job can be planned only for all ranks, and `played` has a sample of them.
/// `warn` gets the job's warnings.
std::optional<tally> dry_run(const planned_job& job, const dry_job& played,
                             const std::function<void(const std::string&)>& warn);

} // namespace dcl::forecast
