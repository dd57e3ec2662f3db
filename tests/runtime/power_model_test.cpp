#include <catch2/catch.hpp>
#include <numeric>

#include "core/errors.hpp"
#include "runtime/models/energy/fit.hpp"
#include "tests/runtime/dice.hpp"

namespace dcl {
namespace {

using Catch::Detail::Approx;

double fraction(dice& roll) { return static_cast<double>(roll.between(0, 1000)) / 1000; }

std::size_t term_called(std::string_view name) {
  return std::ranges::find(energy::term_kinds(), name, &energy::term_kind::name) -
         energy::term_kinds().begin();
}

/// Each work-item reads 4 bytes of its own.
energy::kernel_counts streaming(double items) {
  energy::kernel_counts counts{items, 256, 4 * items};
  for (const double run : {1e3, 2e3}) counts.runs.push_back({run, 4 * run, 0, 4 * run});
  return counts;
}

TEST_CASE("no entry of a non-negative fit could move and come nearer") {
  dice roll(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<std::vector<double>> rows(20, std::vector<double>(6));
    std::vector<double> wanted;
    for (std::vector<double>& row : rows) {
      for (double& entry : row) entry = fraction(roll);
      wanted.push_back(row[0] - row[1] + fraction(roll));
    }
    const std::vector<double> found = energy::non_negative_least_squares(rows, wanted);
    for (std::size_t i = 0; i < found.size(); ++i) {
      double slope = 0;
      for (std::size_t r = 0; r < rows.size(); ++r)
        slope += rows[r][i] *
                 std::inner_product(found.begin(), found.end(), rows[r].begin(), -wanted[r]);
      CHECK(found[i] >= 0);
      CHECK((found[i] > 0 ? std::abs(slope) : -slope) < 1e-5);
    }
  }
}

TEST_CASE("a fit finds the costs that the watts were made from, despite the cap and an outlier") {
  dice roll(2);
  energy::power_samples measured{"a device", true, 100, 600, 100};
  for (int i = 0; i < 120; ++i) {
    const double items = std::exp2(20 + 8 * fraction(roll));
    const double rate = 1e11 * fraction(roll) + 1e9;
    energy::kernel_counts counts = streaming(items);
    counts[energy::feature::float_products] = 100 * fraction(roll);
    counts[energy::feature::float_flips] = fraction(roll) / 2;
    counts[energy::feature::global_atomics] = fraction(roll);
    const double missed = std::clamp((4 * items / (1 << 25) - 0.8) / 0.4, 0.0, 1.0);
    const double joules =
        4e-11 * counts[energy::feature::float_products] * counts[energy::feature::float_flips] +
        3e-9 * counts[energy::feature::global_atomics] + 5e-10 * 4 * missed;
    measured.samples.push_back({"", std::min(100 + rate * joules, 600.0), items / rate, counts});
  }
  REQUIRE(std::ranges::count(measured.samples, 600, &energy::power_sample::watts) > 0);
  measured.samples.front().watts = 120;

  const energy::power_model model = fit_power_model(measured);
  CHECK(model.terms[term_called("flipped_float_operation")].joules == Approx(4e-11).epsilon(0.05));
  CHECK(model.terms[term_called("global_atomic")].joules == Approx(3e-9).epsilon(0.05));
  CHECK(model.cache_bytes == Approx(1 << 25).epsilon(0.2));
  measured.samples.erase(measured.samples.begin());
  CHECK(energy::mean_magnitude(errors_of(model, measured)) < 0.01);
}

TEST_CASE("a kernel draws the sum of its terms, up to the cap, and is flagged far beyond the fit") {
  energy::power_model model{
      .idle_watts = 100, .busy_watts = 300, .cap_watts = 700, .cache_bytes = 1e7};
  model.terms.assign(energy::term_kinds().size(), {0, 1e20});
  model.terms[term_called("memory_byte")] = {1e-10, 2e12};
  model.terms[term_called("first_memory_byte")] = {2e-10, 1e20, 5e11};
  const energy::kernel_counts counts = streaming(1e9);
  const auto at = [&](double bytes_per_second, double items = 1e9) {
    return model.predict({counts, items, 4 * items / bytes_per_second, 100});
  };
  CHECK(at(2e11).watts == Approx(100 + 20 + 40));
  CHECK(at(3e12).watts == Approx(100 + 300 + 100));
  CHECK(at(3e12).beyond_range.empty());
  CHECK_FALSE(at(3e12).is_capped);
  // A rank's part may fit the cache.
  CHECK(at(3e12, 1e6).watts == Approx(100));
  CHECK(at(6e12).watts == 700);
  CHECK(at(6e12).is_capped);
  CHECK(at(6e12).beyond_range == std::vector<std::string>{"memory_byte"});
}

TEST_CASE("too few samples give a model with no terms, and none without the idle power") {
  energy::power_samples measured{"a device", true, 100, std::nullopt, 100};
  for (const double watts : {200, 400}) measured.samples.push_back({"", watts, 1, streaming(1e6)});
  CHECK(fit_power_model(measured).predict(measured.activity_of(measured.samples[0])).watts == 300);
  measured.idle_watts.reset();
  CHECK_THROWS_AS(fit_power_model(measured), input_error);
}

} // namespace
} // namespace dcl
