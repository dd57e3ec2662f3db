#include "jobs/program/options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "core/cache_folder.hpp"
#include "core/errors.hpp"
#include "core/scalars.hpp"
#include "dcl/plan/instrumented.hpp"
#include "jobs/program/allocation.hpp"
#include "jobs/program/help_layout.hpp"
#include "jobs/program/variables.hpp"
#include "runtime/studies/forecast/machine.hpp"

namespace dcl::program {
namespace {

std::string list_parameters(const job_description& job) {
  std::string text = job.parameters.empty() ? "The spec has no parameters." : "Parameters:";
  for (const parameter_description& parameter : job.parameters) {
    const std::string value =
        parameter.fixed
            ? fmt::format("{}, fixed when the program was built", format(*parameter.fixed))
        : parameter.default_text.empty() ? "no default"
                                         : "default " + parameter.default_text;
    text += fmt::format("\n  {:<28}{}, {}", parameter.name, name_of(parameter.type), value);
  }
  return text;
}

void add_checkpoint_options(CLI::App& app, setup::checkpoint_settings& settings) {
  const auto is_named = [](const std::string& text) {
    return text.empty() ? "it needs a folder" : "";
  };
  const auto is_amount = [](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    return !text.empty() && *end == '\0' && value >= 0 && value <= 1e12
               ? ""
               : "'" + text + "' is not a number from 0 to 1e12, with no unit";
  };
  CLI::Option* folder =
      app.add_option("--checkpoint", settings.folder,
                     "Save there, and go on from the newest good checkpoint there")
          ->type_name("DIR")
          ->check(is_named);
  app.add_option("--checkpoint-every", settings.interval,
                 "The time between checkpoints (default 600)")
      ->type_name("SECONDS")
      ->check(is_amount)
      ->needs(folder);
  settings.time_limit = seconds_left_in_allocation();
  app.add_option("--time-limit", settings.time_limit,
                 "Save and stop in time (default: the end of the Slurm allocation)")
      ->type_name("SECONDS")
      ->check(is_amount)
      ->needs(folder);
  app.add_flag("--accept-lost-frames", settings.accepts_loss,
               "Go on even if output that waits in the checkpoints' folder is damaged")
      ->needs(folder);
  settings.most_bytes_of_node = memory_of_allocation() / 4;
  app.add_option_function<double>(
         "--checkpoint-memory",
         [&settings](double mebibytes) {
           settings.most_bytes = static_cast<int64_t>(mebibytes * (1 << 20));
         },
         "The most host memory for each rank's checkpoint (default: a quarter of the node's, "
         "shared)")
      ->type_name("MIB")
      ->check(is_amount)
      ->needs(folder);
}

std::string is_time(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return *end == '\0' && value > 0 && value <= 1e6
             ? ""
             : "'" + text + "' is not a number of seconds above 0 and up to 1e6";
}

void add_forecast_options(CLI::App& app, forecast_options& asked) {
  const std::string group = "Forecast options";
  CLI::Option* plan =
      app.add_option("--plan", asked.ranks, "Do not run, but say what this many ranks would do")
          ->type_name("RANKS")
          ->check(CLI::Range(1, forecast::most_ranks_forecast).description(""))
          ->group(group);
  for (const char* name :
       {"--output", "--checkpoint", "--report", "--trace", "--check", "--sample-power"})
    plan->excludes(name);
  const auto add_file = [&](const char* name, std::optional<std::string>& path,
                            const char* meaning) {
    return app
        .add_option_function<std::string>(
            name, [&path](const std::string& given) { path = given; }, meaning)
        ->type_name("FILE");
  };
  CLI::Option* measure =
      app.add_flag("--measure", asked.measures, "Find kernels' costs with a short run here");
  for (CLI::Option* option :
       {measure,
        add_file("--costs", asked.costs, "Take kernels' costs from this report")->excludes(measure),
        app.add_option("--item-time", asked.item_times, "Or give a work-item's cost. Repeatable")
            ->type_name("KERNEL=SECONDS")
            ->allow_extra_args(false)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
            ->excludes("--measure", "--costs"),
        app.add_option("--measure-for", asked.measure_seconds, "That run's length (default 1)")
            ->type_name("SECONDS")
            ->check(is_time)
            ->needs(measure),
        app.add_option_function<int64_t>(
               "--passes", [&asked](int64_t passes) { asked.passes = passes; },
               "The length of a `while` loop that depends on data")
            ->type_name("COUNT")
            ->check(CLI::Range(int64_t{1}, int64_t{1'000'000'000'000}).description("")),
        app.add_option("--patience", asked.patience,
                       "Plan for about this long, at most (default 5)")
            ->type_name("SECONDS")
            ->check(is_time),
        app.add_flag("--json", asked.as_json, "Print the keys of a report"),
        add_file("--graph", asked.graph, "Write the launch graph, for Graphviz")})
    option->needs(plan)->group(group);
}

void prepare_to_verify(const CLI::App& app, setup::job_settings& settings) {
  for (const char* option : {"--checkpoint", "--plan", "--sample-power"}) {
    if (app.count(option) > 0) throw input_error(fmt::format("`dcl verify` takes no {}", option));
  }
  if (app.count("--output") == 0) settings.output.clear();
  settings.tuning.tile_bytes = 0;
}

std::string usual_history() {
  if (const char* chosen = std::getenv("DCL_HISTORY")) return chosen;
  const std::filesystem::path folder = user_cache_folder();
  return folder.empty() ? "" : folder / "history.sqlite";
}

void add_tuning_options(CLI::App& app, setup::job_settings& settings, bool& relaxes_bits) {
  app.add_flag("--relax-bits", relaxes_bits,
               "Allow variants and devices that may round differently, as --devices all does");
  settings.history = usual_history();
  app.add_option(
         "--history", settings.history,
         "Where timings and tuned variants are kept, or none (default " + settings.history + ")")
      ->type_name("FILE");
  app.add_option("--tune-for", settings.tune_seconds,
                 "Do not run, but tune the kernels, as `dcl tune` does, for this long at most")
      ->type_name("SECONDS")
      ->check(is_time);
}

void add_energy_options(CLI::App& app, job_options& options, std::string& aim) {
  app.add_option("--aim", aim, "What dispatch and tuning save (default time)")
      ->check(CLI::IsMember({"time", "energy"}))
      ->type_name("");
  app.add_option_function<std::string>(
         "--machine", [&options](const std::string& path) { options.forecast.machine = path; },
         "A file from `dcl calibrate`, for --plan or --aim energy")
      ->type_name("FILE");
  app.add_option("--sample-power", options.settings.power_samples,
                 "Do not run, but measure each kernel's power, for `dcl calibrate --with`")
      ->type_name("FILE")
      ->check([](const std::string& text) { return text.empty() ? "it needs a file" : ""; })
      ->excludes("--tune-for");
}

void prepare_for_energy(job_options& options, bool is_aim) {
  setup::job_settings& settings = options.settings;
  settings.meters_energy = !options.quiet || !settings.report.empty();
  settings.tuning.forms.aims_at_energy = is_aim;
  if (!options.forecast.machine || settings.mode == setup::run_mode::forecast) return;
  if (!is_aim) throw input_error("--machine requires --plan or --aim energy");
  settings.power =
      forecast::read_machine(settings.other_files.emplace_back(*options.forecast.machine)).power;
}

/// `name` is that of a run which only studies the kernels.
void prepare_trial(const CLI::App& app, setup::job_settings& settings, const char* name) {
  for (const char* option : {"--checkpoint", "--plan", "--output", "--report", "--trace"}) {
    if (app.count(option) > 0) throw input_error(fmt::format("{} takes no {}", name, option));
  }
  settings.output.clear();
  settings.tuning.tile_bytes = 0;
  settings.tuning.forms.specialises = false;
}

void prepare_to_tune(const CLI::App& app, setup::job_settings& settings, bool verifies) {
  prepare_trial(app, settings, "`dcl tune`");
  if (settings.history.empty() || verifies)
    throw input_error(
        "`dcl tune` needs a history to keep its winners in, and a program that does not verify");
  settings.tuning.forms.width.reset();
}

} // namespace

void read_options(int argc, char** argv, const job_description& job, job_options& options) {
  options.only_checks = std::find(argv, argv + argc, std::string_view("--check")) != argv + argc;
  setup::job_settings& settings = options.settings;
  const bool names_plan = std::any_of(argv, argv + argc, [](std::string_view word) {
    return word == "--plan" || word.starts_with("--plan=");
  });
  if (names_plan) settings.mode = setup::run_mode::forecast;
  settings.output = std::filesystem::path(job.spec_path).stem().string() + ".h5";
  const std::map<std::string, executor::device_choice> choices{
      {"auto", executor::device_choice::automatic},
      {"gpu", executor::device_choice::gpu},
      {"cpu", executor::device_choice::cpu},
      {"all", executor::device_choice::all}};
  std::string devices = "auto";

  CLI::App app(
      fmt::format("The job {}, built by dcl. Start it with mpirun or srun.", job.spec_path));
  app.formatter(std::make_shared<help_layout>());
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  const auto add_repeatable = [&](const char* name, std::vector<std::string>& values,
                                  const char* form, const char* meaning) {
    app.add_option(name, values, meaning)
        ->type_name(form)
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  };
  add_repeatable("--set", settings.parameters, "NAME=VALUE", "Set a parameter");
  add_repeatable("--input", settings.inputs.files, "FILE",
                 "A file to load from, or NAME=FILE for one that holds the dataset NAME");
  add_repeatable("--raw", settings.inputs.raw, "NAME",
                 "The input NAME=FILE holds raw elements, whatever it looks like");
  add_repeatable(
      "--matlab-order", settings.inputs.matlab_orders, "[NAME=]ORDER",
      "For arrays that fit both ways: same puts A(i, j) in a[i, j], reversed in a[j, i]");
  app.add_option("--output", settings.output,
                 "The HDF5 file to store in (default " + settings.output + ")")
      ->type_name("FILE");
  app.add_flag("--protect-output", settings.protects_output,
               "Replace only a file that dcl wrote, as under the default name");
  app.add_option("--devices", devices, "The devices to use")
      ->check(CLI::IsMember({"auto", "gpu", "cpu", "all"}))
      ->type_name("");
  std::string backend = backend_in_environment();
  app.add_option("--backend", backend, "What drives NVIDIA GPUs (auto is cuda where it works)")
      ->check(CLI::IsMember({"auto", "cuda", "opencl"}))
      ->type_name("");
  add_checkpoint_options(app, settings.checkpoints);
  app.add_option("--report", settings.report, "Write the run's figures as JSON")->type_name("FILE");
  CLI::Option* trace =
      app.add_option("--trace", settings.trace, "Write the run's timeline, for Perfetto")
          ->type_name("FILE");
  app.add_option("--trace-limit", settings.trace_limit,
                 "The most events in it, from all ranks (default 1000000)")
      ->type_name("EVENTS")
      ->check(CLI::Range(1, 20'000'000).description(""))
      ->needs(trace);
  bool counts_throughput = false;
  app.add_flag("--counters", counts_throughput,
               "Map where in each launch, and on which compute unit, the time goes");
  bool specialises = false;
  app.add_flag("--specialise", specialises,
               "Build steady integer arguments into kernels, where that is faster");
  app.add_flag("--fixed-plan", settings.fixed_plan,
               "Equal parts and an exchange for each step, so that traffic is repeatable");
  app.add_flag("--strict", settings.strict, "Fail if a launch cannot be cut");
  app.add_flag("--quiet", options.quiet, "Show no progress and no summary");
  app.add_flag("--check", options.only_checks,
               "Only check the options and the inputs, with no MPI and no device");
  bool relaxes_bits = false;
  add_tuning_options(app, settings, relaxes_bits);
  std::string aim = "time";
  add_energy_options(app, options, aim);
  add_forecast_options(app, options.forecast);
  app.footer(list_parameters(job));
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    options.help = app.help();
  } catch (const CLI::ParseError& error) {
    throw input_error(fmt::format("{}\nThe job options are listed by --help.", error.what()));
  }
  settings.protects_output |= app.count("--output") == 0;
  settings.devices = choices.at(devices);
  if (backend != "auto")
    settings.backend =
        backend == "cuda" ? backend::backend_choice::cuda : backend::backend_choice::opencl;
  read_variables(settings);
  settings.tuning.counts_throughput = counts_throughput;
  settings.tuning.forms.specialises = specialises;
  if (counts_throughput && settings.report.empty() && settings.trace.empty())
    throw input_error("--counters requires --report or --trace");
  if (settings.fixed_plan) settings.tuning.ghost_depth = 0;
  const bool verifies = is_instrumented(job);
  settings.mode = settings.tune_seconds > 0         ? setup::run_mode::tune
                  : !settings.power_samples.empty() ? setup::run_mode::sample_power
                  : app.count("--plan") > 0         ? setup::run_mode::forecast
                  : verifies                        ? setup::run_mode::verify
                                                    : setup::run_mode::run;
  settings.tuning.forms.relaxes_bits =
      relaxes_bits || settings.devices == executor::device_choice::all;
  if (settings.history == "none") settings.history.clear();
  if (settings.tune_seconds > 0) prepare_to_tune(app, settings, verifies);
  if (!settings.power_samples.empty()) prepare_trial(app, settings, "--sample-power");
  if (verifies) prepare_to_verify(app, settings);
  settings.other_files = {job.spec_path, "/proc/self/exe"};
  for (const source_description& source : job.sources) {
    settings.other_files.push_back(std::filesystem::path(job.spec_path).parent_path() /
                                   source.name);
  }
  prepare_for_energy(options, aim == "energy");
}

} // namespace dcl::program
