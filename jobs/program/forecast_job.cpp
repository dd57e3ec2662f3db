#include "jobs/program/forecast_job.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/errors.hpp"
#include "jobs/program/forecast_output.hpp"
#include "runtime/files/io/staged_file.hpp"
#include "runtime/studies/forecast/trial.hpp"

namespace dcl::program {

int forecast_job(const job_description& described, const job_options& options,
                 void (*plan)(job&)) try {
  const forecast_options& asked = options.forecast;
  const forecast::planned_job job{described, options.settings, plan};
  forecast::forecast_basis basis{std::nullopt, std::nullopt, asked.passes};
  std::vector<std::string> kept = setup::declarations(described, options.settings).kept_files();
  if (asked.machine) basis.on = forecast::read_machine(kept.emplace_back(*asked.machine));
  if (asked.costs) basis.costs = forecast::costs_in_report(kept.emplace_back(*asked.costs));
  if (!asked.item_times.empty())
    basis.costs = forecast::costs_as_given(asked.item_times, described);
  const auto stage_graph = [&] { return io::staged_file(*asked.graph, "the graph", kept); };
  if (asked.graph) stage_graph();
  if (asked.measures) {
    setup::job_settings trial = options.settings;
    // Work is counted only for a model that can price it.
    if (const auto& model = basis.on ? basis.on->power.of(basis.on->device.is_gpu) : std::nullopt;
        model && !model->terms.empty())
      trial.power = basis.on.value().power;
    basis.costs = forecast::measure_kernels({described, trial, plan}, asked.measure_seconds);
  }

  const forecast::forecast made =
      make_forecast(job, basis, {asked.ranks, asked.patience},
                    [](const std::string& warning) { fmt::print(stderr, "{}", warning); });
  const shown_forecast shown{made, basis, described.spec_path};
  if (asked.graph) stage_graph().publish(launch_graph(shown));
  const std::string text = asked.as_json ? forecast_json(shown) : forecast_text(shown);
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0)
    throw run_error(fmt::format("cannot write the forecast: {}", std::strerror(errno)));
  return exit_code::done;
} catch (const std::exception& error) {
  const failure fault = describe_failure(error, described.spec_path, described.spec_text);
  fmt::print(stderr, "{}", fault.text);
  return fault.code;
}

} // namespace dcl::program
