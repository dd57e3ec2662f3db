#include "runtime/studies/count/power_sampler.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "core/errors.hpp"
#include "runtime/execution/executor/launching.hpp"
#include "runtime/platform/sensors/find_sensor.hpp"
#include "runtime/studies/count/step_counts.hpp"

namespace dcl::count {
namespace {

/// How long a job is followed, and how long while some kernel has not yet come.
constexpr double usual_seconds = 0.5;
constexpr double longest_seconds = 10;

} // namespace

void power_sampler::run(const executor::worker_list& workers, const executor::invocation& current) {
  if (current.planned->launch) study(*workers.front(), current);
  run_plainly(*workers.front(), current);
}

void power_sampler::study(executor::worker& on, const executor::invocation& current) try {
  const kernel_description& kernel =
      on.kernels[index_of(current.planned->launch.value().kernel)].described();
  if (!kernel.variants) return;
  if (!sensor_) {
    const backend::device_info& info = on.device.info();
    sensor_ = sensors::sensor_of(info);
    measured_ = {info.model, info.is_gpu, info.compute_units, sensor_->about().cap_watts};
    started_ = sensors::sensor::clock::now();
  }
  on.device.catch_up();
  const int64_t number = ++launches_[kernel.name];
  if (!wanted_) {
    if (sensors::seconds_since(started_) >
        (launches_.size() == job_.kernels.size() ? usual_seconds : longest_seconds))
      throw has_enough{};
  } else if (const auto due = wanted_->find(kernel.name);
             due != wanted_->end() && due->second == number) {
    measure(on, current);
    wanted_->erase(due);
    if (wanted_->empty()) throw has_enough{};
  }
} catch (const sensors::sensor_fault& fault) {
  throw run_error(
      fmt::format("cannot measure the power of {}: {}", on.device.info().model, fault.what()),
      spec_location{});
}

void power_sampler::start_again() {
  wanted_ = std::exchange(launches_, {});
  for (auto& [name, launch] : *wanted_) launch = launch / 2 + 1;
}

void power_sampler::measure(executor::worker& on, const executor::invocation& current) {
  const std::string& name =
      on.kernels[index_of(current.planned->launch.value().kernel)].described().name;
  std::string why = why_uncountable(on, *current.planned);
  if (why.empty()) why = tune::trial_launch::why_unrepeatable(on, *current.planned);
  if (!why.empty()) return say_(fmt::format("{}: not measured, since {}", name, why));
  tune::trial_launch kept(on, current);
  const sensors::steady_power drawn =
      kept.power_of(kernel_for(on, current, false), sensor_.value());
  // The counts are of the data as the repeated launches left it, which is what was measured.
  measured_.samples.push_back(
      {fmt::format("{} {}", std::filesystem::path(job_.spec_path).stem().string(), name),
       drawn.watts, drawn.seconds, count_step(on, current, [] {})});
  kept.restore();
  say_(fmt::format("{}: {:.3g} W, and {:.3g} J for a launch, measured", name, drawn.watts,
                   drawn.joules()));
}

const energy::power_samples& power_sampler::conclude() {
  for (const kernel_description& kernel : job_.kernels) {
    if (!launches_.contains(kernel.name) || wanted_.value().contains(kernel.name))
      say_(fmt::format(
          "{}: not measured, since the job did not launch it in the part that was followed",
          kernel.name));
  }
  if (measured_.samples.empty()) throw run_error("no kernel could be measured", spec_location{});
  return measured_;
}

} // namespace dcl::count
