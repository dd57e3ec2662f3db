// A scaling study, which forecasts a job on other numbers of ranks.
#pragma once

#include "runtime/studies/forecast/forecast.hpp"

namespace dcl::forecast {

/// A dry run with as few ranks planned as the job allows.
using trial_of_size = std::function<tally(const placement&)>;

/// Empty unless the machine, and the cost of every kernel, are known.
std::optional<double> seconds_of(const tally& found, const forecast_basis& basis);

/// Adds the table, the fewest ranks that fit and the most that are worth asking for. It begins no
/// run after `seconds`.
void add_scaling(forecast& to, const forecast_basis& basis, const trial_of_size& run,
                 double seconds);

} // namespace dcl::forecast
