// Fits power models to measurements, and prints how well they predict others, as JSON.
//
//   power_study kept PROBES                       the probes for `dcl calibrate` to keep
//   power_study judge JUDGED PROBES [FITTED...]   a model of all the probes, on the judged kernels
//   power_study judge-kept ...                    the same with only those that are kept
//   power_study curve JUDGED PROBES               the error against the number of probes
#include <fmt/format.h>

#include <algorithm>

#include "bench/energy/clustering.hpp"
#include "core/errors.hpp"
#include "jobs/calibrate/kept_probes.hpp"
#include "runtime/models/energy/fit.hpp"
#include "runtime/models/energy/power_json.hpp"

namespace dcl::bench {
namespace {

energy::power_samples only(const energy::power_samples& probes, std::span<const int> numbers) {
  energy::power_samples some = probes;
  some.samples.clear();
  for (const int number : numbers) some.samples.push_back(probes.samples.at(number));
  return some;
}

json judge(const energy::power_samples& fitted, const energy::power_samples& judged) {
  const energy::power_model model = fit_power_model(fitted);
  json kernels = json::array();
  for (const energy::power_sample& sample : judged.samples) {
    const energy::power_model::estimate predicted = model.predict(judged.activity_of(sample));
    kernels.push_back(json::object({{"name", sample.name},
                                    {"seconds", sample.seconds},
                                    {"measured", sample.watts},
                                    {"predicted", rounded(predicted.watts, 5)},
                                    {"is_in_range", predicted.beyond_range.empty()}}));
  }
  return json::object({{"power", json_of(energy::power_models{model, std::nullopt})},
                       {"kernels", std::move(kernels)}});
}

json curve(const energy::power_samples& probes, const energy::power_samples& judged) {
  constexpr unsigned draws = 20;
  json points = json::array();
  for (const int count : {36, 48, 64, 96, 128, 160, 200}) {
    for (const auto& [method, choose] :
         {std::pair("clustering", &choose_by_clustering), {"random", &choose_at_random}}) {
      json errors = json::array();
      for (unsigned seed = 0; seed < draws; ++seed) {
        const energy::power_model model =
            fit_power_model(only(probes, choose(probes, count, seed)));
        errors.push_back(rounded(energy::mean_magnitude(errors_of(model, judged))));
      }
      points.push_back(
          json::object({{"probes", count}, {"method", method}, {"errors", std::move(errors)}}));
    }
  }
  return json::object({{"points", std::move(points)}});
}

json study(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "kept") {
    const std::vector<int> chosen = choose_by_clustering(energy::read_power_samples(words[1]),
                                                         calibrate::kept_probes.size(), 0);
    return json::object({{"by_clustering", chosen}, {"in_dcl", calibrate::kept_probes}});
  }
  if (words.size() < 3) throw input_error("bench/energy/study.cpp lists the arguments");
  const energy::power_samples judged = energy::read_power_samples(words[1]);
  energy::power_samples fitted = energy::read_power_samples(words[2]);
  if (words[0] == "curve") return curve(fitted, judged);
  if (words[0] == "judge-kept") fitted = only(fitted, calibrate::kept_probes);
  for (std::size_t i = 3; i < words.size(); ++i) fitted.add(energy::read_power_samples(words[i]));
  return judge(fitted, judged);
}

} // namespace
} // namespace dcl::bench

int main(int argc, char** argv) try {
  fmt::print("{}", dcl::json_text(dcl::bench::study({argv + 1, argv + argc})));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "power_study: {}\n", error.what());
  return 1;
}
