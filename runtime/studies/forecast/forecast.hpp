// What a job would do and cost on some number of ranks, and how it would scale.
#pragma once

#include "runtime/studies/forecast/dry_run.hpp"
#include "runtime/studies/forecast/energy_forecast.hpp"

namespace dcl::forecast {

struct forecast_request {
  int ranks = 1;
  /// Roughly the most seconds for planning the job, and again for trying other numbers of ranks.
  double patience = 5;
};

struct forecast {
  struct point {
    int ranks = 0;
    double peak_device_bytes = 0;
    double bytes_sent = 0;
    bool fits = true;
    std::optional<double> seconds{};
    /// The speed of each device, beside what it is on the fewest ranks that fit.
    std::optional<double> efficiency{};
    std::optional<double> joules{};
  };

  int ranks = 0;
  int nodes = 0;
  /// For each rank, its index into `found.ranks`.
  std::vector<std::size_t> stand_ins;
  std::vector<int> planned_ranks;
  tally found;
  /// Empty unless the machine, and the cost of every kernel, are known.
  std::optional<double> seconds;
  /// Empty unless the time is known, and the machine has a power model.
  std::optional<energy_forecast> energy;

  /// Why bytes and memory are estimates. Empty if a run must give the same.
  std::vector<std::string> doubts;
  /// What the time leaves out, or lacks.
  std::vector<std::string> notes;

  /// These need a machine, and the last needs times too.
  std::vector<point> scaling;
  std::optional<int> fewest_ranks;
  /// If there is no such number.
  int most_ranks_tried = 0;
  std::optional<int> most_ranks;
  /// Among those of the table that fit.
  std::optional<int> least_energy_ranks;
};

/// Beyond this, more than half of the devices' time would be lost.
constexpr double least_efficiency = 0.5;

/// `warn` gets the job's warnings, once.
forecast make_forecast(const planned_job& job, forecast_basis& basis, forecast_request request,
                       const std::function<void(const std::string&)>& warn);

} // namespace dcl::forecast
