// The runs that only study a job's kernels: `dcl tune`, and `--sample-power`.
#pragma once

#include "runtime/run/session/device_session.hpp"
#include "runtime/run/setup/observer.hpp"
#include "runtime/studies/count/power_sampler.hpp"
#include "runtime/studies/tune/tuner.hpp"

namespace dcl::program {

/// After an exception it must not be destroyed, as its session must not.
class trial_runs {
public:
  /// All that is passed outlives it.
  trial_runs(comm::network& ranks, const job_description& job, setup::job_settings& settings,
             setup::observer& listener, void (*plan)(class job&))
      : ranks_(ranks), job_(job), settings_(settings), listener_(listener), plan_(plan) {}

  void tune();
  void sample_power();

private:
  /// Gives the runner of every launch, which outlives the session.
  using runner_maker = std::function<executor::launch_runner&(session::device_session&)>;

  /// Returns whether that is a GPU.
  bool tune_first_device();
  void follow(setup::observer& listener, const runner_maker& make);

  comm::network& ranks_;
  const job_description& job_;
  setup::job_settings& settings_;
  setup::observer& listener_;
  void (*plan_)(class job&);
  setup::warning_observer silent_{[](const std::string&) {}};
  std::optional<tune::tuner> tuner_;
  std::optional<count::power_sampler> sampler_;
  std::optional<setup::declarations> declared_;
  std::optional<session::device_session> session_;
};

} // namespace dcl::program
