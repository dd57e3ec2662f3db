// The sampler that measures the power of each of a job's kernels, for fitting a model to.
#pragma once

#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/models/energy/power_samples.hpp"
#include "runtime/platform/sensors/sensor.hpp"

namespace dcl::count {

/// It follows the job twice. The first time shows how often each kernel is launched near the
/// start, and the second measures the middle one of those launches, whose data is the job's usual.
class power_sampler final : public executor::launch_runner {
public:
  /// `say` gets a line about each kernel.
  power_sampler(const job_description& job, std::function<void(const std::string&)> say)
      : job_(job), say_(std::move(say)) {}

  /// Throws run_error if the device has no sensor.
  void run(const executor::worker_list& workers, const executor::invocation& current) override;
  void start_again();
  /// Says which kernels were never reached.
  const energy::power_samples& conclude();

private:
  /// Comes before the launch itself, and leaves its buffers as they were.
  void study(executor::worker& on, const executor::invocation& current);
  void measure(executor::worker& on, const executor::invocation& current);

  const job_description& job_;
  std::function<void(const std::string&)> say_;
  std::optional<sensors::sensor> sensor_;
  energy::power_samples measured_;
  sensors::sensor::clock::time_point started_;
  std::map<std::string, int64_t> launches_;
  /// By kernel, the launch that is yet to be measured.
  std::optional<std::map<std::string, int64_t>> wanted_;
};

} // namespace dcl::count
