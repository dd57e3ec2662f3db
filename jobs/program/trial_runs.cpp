#include "jobs/program/trial_runs.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "jobs/program/crashes.hpp"
#include "runtime/files/history_file/history_file.hpp"
#include "runtime/files/io/staged_file.hpp"

namespace dcl::program {
namespace {

void say(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void keep(const timings::history& found, const std::string& path) {
  constexpr double seconds_to_wait = 10;
  if (const std::string fault = history_file::history_file(path).add(found, seconds_to_wait);
      !fault.empty())
    throw run_error(fault, spec_location{});
}

} // namespace

void trial_runs::follow(setup::observer& listener, const runner_maker& make) {
  session_.reset();
  declared_.emplace(job_, settings_);
  try {
    declared_->run(plan_, [&]() -> session::session& {
      if (ranks_.size() > 1)
        throw input_error("a job is tuned or sampled on one rank, which stands for any number");
      session::device_session& on = session_.emplace(ranks_, *declared_, listener);
      on.devices.set_default_runner(make(on));
      explain_crashes();
      on.plan.add_kernels();
      return on.plan;
    });
    session_.value().plan.steps.drain();
  } catch (const executor::launch_runner::has_enough&) { // The steps that are left are of no use.
  }
  session_.value().devices.finish();
}

bool trial_runs::tune_first_device() {
  bool is_gpu = false;
  follow(listener_, [&](session::device_session& on) -> executor::launch_runner& {
    const executor::device_table::entry& device = on.devices.workers().entries.front();
    // A history that cannot be written should fail before the search, and not after it.
    keep({}, settings_.history);
    is_gpu = device.is_gpu;
    listener_.inform(fmt::format("dcl: tuning on {}\n", device.model));
    return tuner_.emplace(job_, on.known, settings_.tune_seconds, say);
  });
  keep(tuner_.value().conclude(), settings_.history);
  listener_.inform(fmt::format("dcl: later runs find the winners in {}\n", settings_.history));
  return is_gpu;
}

void trial_runs::tune() {
  if (!tune_first_device() || settings_.devices != executor::device_choice::all) return;
  settings_.devices = executor::device_choice::cpu;
  tune_first_device();
}

void trial_runs::sample_power() {
  const auto stage = [&] {
    return io::staged_file(settings_.power_samples, "the power samples",
                           setup::declarations(job_, settings_).kept_files());
  };
  stage();
  count::power_sampler& sampler = sampler_.emplace(job_, say);
  const auto same_sampler = [&](session::device_session&) -> executor::launch_runner& {
    return sampler;
  };
  follow(silent_, same_sampler);
  sampler.start_again();
  follow(silent_, same_sampler);
  stage().publish(power_samples_text(sampler.conclude()));
  listener_.inform(fmt::format("dcl: wrote {}\n", settings_.power_samples));
}

} // namespace dcl::program
