// The times of a job's kernels in a real run, on which a forecast is based.
#pragma once

#include <optional>

#include "dcl/plan/description.hpp"
#include "runtime/models/energy/kernel_counts.hpp"
#include "runtime/platform/trace/kernel_total.hpp"

namespace dcl::forecast {

struct kernel_costs {
  /// Such as "the report run.json".
  std::string origin;
  /// Empty if it is not known.
  std::string device_name;
  /// The devices that shared the run's work.
  int workers = 1;
  /// Whether its one rank had a whole CPU, whatever a machine file gives each rank.
  bool had_whole_device = false;
  trace::kernel_totals kernels;
  /// Of a run from the first statement to the last.
  std::optional<double> launches_of_job;
  /// By kernel: some of its launches, each with the work-items of all that it stands for.
  std::map<std::string, std::vector<std::pair<energy::kernel_counts, double>>> counts{};
  /// By kernel, why it could not be counted.
  std::map<std::string, std::string> uncounted{};
};

kernel_costs costs_in_report(const std::string& path);
/// Each is KERNEL=SECONDS, for one work-item on a whole device.
kernel_costs costs_as_given(const std::vector<std::string>& times, const job_description& job);

} // namespace dcl::forecast
