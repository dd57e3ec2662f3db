// The life of one rank of a job, from its declarations to its report.
#pragma once

#include "jobs/program/console.hpp"
#include "jobs/program/options.hpp"
#include "jobs/program/trial_runs.hpp"
#include "runtime/run/live/live_run.hpp"

namespace dcl::program {

/// All that can be checked with no device and no other rank. Throws, or returns the warnings.
std::vector<std::string> check_job(const job_description& job, const setup::job_settings& settings,
                                   void (*plan)(class job&));

/// A job with no checkpoints has no time limit of its own.
comm::stall_limits stall_limits_of(const setup::job_settings& settings);

/// Its members outlive any exception, which `network::end_job` then ends the process over.
class program {
public:
  /// Called once the devices are open. It may give the run a part of its own, or null.
  using part_maker = std::function<std::unique_ptr<session::session_part>(live::live_run&)>;

  /// The first two outlive it.
  program(comm::network& ranks, const job_description& job, job_options options, part_maker make);
  program(const program&) = delete;
  program& operator=(const program&) = delete;
  ~program();

  void run(void (*plan)(job&), const std::exception_ptr& bad_options);

private:
  [[nodiscard]] bool writes_report() const;
  void prepare_trace();
  void write_trace(double seconds);
  setup::run_figures run_plan(void (*plan)(job&));
  void conclude(const std::vector<setup::run_figures>& figures);
  /// In the order of the spec, which a `background` block may lag behind.
  failure first_failure(const std::exception& error);

  comm::network& ranks_;
  const job_description& job_;
  job_options options_;
  part_maker make_part_;
  console console_;
  std::optional<setup::declarations> declared_;
  std::optional<live::live_run> run_;
  std::vector<std::unique_ptr<session::session_part>> parts_;
  std::optional<trial_runs> trials_;
  trace::instant first_clock_ahead_ = 0;
};

} // namespace dcl::program
