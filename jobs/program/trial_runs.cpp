#include "jobs/program/trial_runs.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "jobs/program/crashes.hpp"
#include "runtime/history/history_file.hpp"

namespace dcl {
namespace {

void say(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void keep(const history& found, const std::string& path) {
  constexpr double seconds_to_wait = 10;
  if (const std::string fault = history_file(path).add(found, seconds_to_wait); !fault.empty())
    throw run_error(fault, place{});
}

} // namespace

void trial_runs::follow(observer& listener, const checked_session::checker_maker& make) {
  session_.reset();
  declared_.emplace(job_, settings_);
  bool has_ended = true;
  try {
    declared_->run(plan_, [&]() -> session& {
      session_.emplace(ranks_, *declared_, listener, make);
      explain_crashes();
      return *session_;
    });
  } catch (const launch_checker::has_enough&) {
    has_ended = false;
  }
  session_.value().conclude(has_ended);
}

bool trial_runs::tune_first_device() {
  bool is_gpu = false;
  follow(listener_, [&](const roster::entry& device, history& known) -> launch_checker& {
    // A history that cannot be written should fail before the search, and not after it.
    keep({}, settings_.history);
    is_gpu = device.is_gpu;
    listener_.inform(fmt::format("dcl: tuning on {}\n", device.model));
    return tuner_.emplace(job_, known, settings_.tune_seconds, say);
  });
  keep(tuner_.value().conclude(), settings_.history);
  listener_.inform(fmt::format("dcl: later runs find the winners in {}\n", settings_.history));
  return is_gpu;
}

void trial_runs::tune() {
  if (!tune_first_device() || settings_.devices != device_choice::all) return;
  settings_.devices = device_choice::cpu;
  tune_first_device();
}

void trial_runs::sample_power() {
  const auto stage = [&] {
    return staged_file(settings_.power_samples, "the power samples",
                       declarations(job_, settings_).kept_files());
  };
  stage();
  power_sampler& sampler = sampler_.emplace(job_, say);
  const auto same_sampler = [&](const roster::entry&, history&) -> launch_checker& {
    return sampler;
  };
  follow(silent_, same_sampler);
  sampler.start_again();
  follow(silent_, same_sampler);
  stage().publish(power_samples_text(sampler.conclude()));
  listener_.inform(fmt::format("dcl: wrote {}\n", settings_.power_samples));
}

} // namespace dcl
