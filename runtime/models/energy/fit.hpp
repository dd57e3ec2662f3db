// The regression that fits a power model to measured kernels.
#pragma once

#include "runtime/models/energy/power_samples.hpp"

namespace dcl::energy {

/// The x, with no negative entry, that brings `rows` times x nearest to `wanted` in the squares.
std::vector<double> non_negative_least_squares(const std::vector<std::vector<double>>& rows,
                                               const std::vector<double>& wanted);

/// It minimises the relative errors. With under two samples for each term, the model has none.
/// Throws input_error if there is no sample, or no idle power.
power_model fit_power_model(const power_samples& measured);

/// Of each sample's predicted watts, as a fraction of its measured ones.
std::vector<double> errors_of(const power_model& model, const power_samples& measured);
double mean_magnitude(const std::vector<double>& errors);

} // namespace dcl::energy
