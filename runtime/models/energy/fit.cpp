#include "runtime/models/energy/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl::energy {
namespace {

/// A kernel that the terms describe badly must not drag them along, so this minimises the errors
/// themselves and not their squares, by weighting the squares again and again.
std::vector<double> least_magnitudes(const std::vector<std::vector<double>>& rows,
                                     const std::vector<double>& wanted) {
  constexpr int rounds = 3;
  constexpr double noise = 0.03;
  std::vector<double> found = non_negative_least_squares(rows, wanted);
  for (int round = 0; round < rounds; ++round) {
    std::vector<std::vector<double>> weighted_rows = rows;
    std::vector<double> weighted = wanted;
    for (std::size_t r = 0; r < rows.size(); ++r) {
      const double error =
          std::inner_product(found.begin(), found.end(), rows[r].begin(), -wanted[r]);
      const double weight = 1 / std::sqrt(std::max(std::abs(error), noise));
      for (double& entry : weighted_rows[r]) entry *= weight;
      weighted[r] *= weight;
    }
    found = non_negative_least_squares(weighted_rows, weighted);
  }
  return found;
}

void fit_terms(power_model& model, const power_samples& measured) {
  model.terms.clear();
  for (const term_kind& kind : term_kinds())
    model.terms.push_back({0, 0,
                           kind.saturation > 0
                               ? std::optional(kind.saturation * measured.compute_units)
                               : std::nullopt});
  std::vector<std::vector<double>> rows;
  std::vector<double> wanted;
  for (const power_sample& sample : measured.samples) {
    std::vector<double> rates = term_rates(measured.activity_of(sample), model.cache_bytes);
    for (std::size_t i = 0; i < rates.size(); ++i) {
      model.terms[i].most_per_second = std::max(model.terms[i].most_per_second, rates[i]);
      rates[i] = model.terms[i].charged(rates[i]) / sample.watts;
    }
    if (measured.is_at_cap(sample)) continue;
    rows.push_back(std::move(rates));
    wanted.push_back(1 - model.idle_watts / sample.watts);
  }
  const std::vector<double> joules = least_magnitudes(rows, wanted);
  for (std::size_t i = 0; i < joules.size(); ++i) model.terms[i].joules = joules[i];
}

/// OpenCL does not tell the size of a GPU's last cache, so it is one more thing to fit. Few samples
/// bear on it, so the sizes are averaged by their likelihood.
double fit_cache_bytes(power_model model, const power_samples& measured) {
  std::vector<std::pair<double, double>> errors_by_bits;
  for (int quarter_bits = 80; quarter_bits <= 112; ++quarter_bits) {
    model.cache_bytes = std::exp2(quarter_bits / 4.0);
    fit_terms(model, measured);
    errors_by_bits.emplace_back(mean_magnitude(errors_of(model, measured)) + 1e-6,
                                quarter_bits / 4.0);
  }
  const double least = std::ranges::min(errors_by_bits).first;
  double weights = 0;
  double weighted_bits = 0;
  for (const auto& [error, bits] : errors_by_bits) {
    const double likelihood = std::pow(least / error, measured.samples.size());
    weights += likelihood;
    weighted_bits += likelihood * bits;
  }
  return std::exp2(weighted_bits / weights);
}

} // namespace

/// By coordinate descent on the normal equations, which are few.
std::vector<double> non_negative_least_squares(const std::vector<std::vector<double>>& rows,
                                               const std::vector<double>& wanted) {
  const std::size_t size = rows.empty() ? 0 : rows.front().size();
  std::vector<std::vector<double>> products(size, std::vector<double>(size));
  std::vector<double> targets(size);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (std::size_t i = 0; i < size; ++i) {
      targets[i] += rows[r][i] * wanted[r];
      for (std::size_t j = 0; j < size; ++j) products[i][j] += rows[r][i] * rows[r][j];
    }
  }
  constexpr int most_sweeps = 20'000;
  const double negligible =
      1e-15 * std::inner_product(wanted.begin(), wanted.end(), wanted.begin(), 0.0);
  std::vector<double> found(size);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    double gain = 0;
    for (std::size_t i = 0; i < size; ++i) {
      if (products[i][i] == 0) continue;
      const double slope =
          targets[i] - std::inner_product(found.begin(), found.end(), products[i].begin(), 0.0);
      const double step = std::max(slope / products[i][i], -found[i]);
      found[i] += step;
      gain += step * step * products[i][i];
    }
    if (gain <= negligible) break;
  }
  return found;
}

power_model fit_power_model(const power_samples& measured) {
  if (!measured.idle_watts || measured.samples.empty()) {
    throw input_error(
        fmt::format("a power model of {} needs the samples that `dcl calibrate` measures on it",
                    measured.device));
  }
  power_model model{measured.device,      "",
                    *measured.idle_watts, 0,
                    measured.cap_watts,   measured.copied_byte_joules.value_or(0)};
  for (const power_sample& sample : measured.samples)
    model.busy_watts += sample.watts / static_cast<double>(measured.samples.size());
  model.busy_watts = std::max(model.busy_watts, model.idle_watts);
  if (measured.samples.size() >= 2 * term_kinds().size()) {
    model.cache_bytes = fit_cache_bytes(model, measured);
    fit_terms(model, measured);
  }
  model.note = fmt::format("Fitted to {}, whose watts it misses by {:.1f}% on average.",
                           counted(std::ssize(measured.samples), "kernel"),
                           100 * mean_magnitude(errors_of(model, measured)));
  return model;
}

std::vector<double> errors_of(const power_model& model, const power_samples& measured) {
  std::vector<double> errors;
  errors.reserve(measured.samples.size());
  for (const power_sample& sample : measured.samples)
    errors.push_back(model.predict(measured.activity_of(sample)).watts / sample.watts - 1);
  return errors;
}

double mean_magnitude(const std::vector<double>& errors) {
  double sum = 0;
  for (const double error : errors) sum += std::abs(error);
  return sum / static_cast<double>(errors.size());
}

} // namespace dcl::energy
