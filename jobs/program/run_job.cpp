// The `main` of a built program.
#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/launcher_variables.hpp"
#include "jobs/program/crashes.hpp"
#include "jobs/program/forecast_job.hpp"
#include "jobs/program/program.hpp"
#include "jobs/program/signals.hpp"
#include "jobs/program/witness.hpp"
#include "runtime/files/io/hdf5_lifetime.hpp"
#include "runtime/platform/node/kernel_stacks.hpp"

namespace dcl {
namespace {

int only_check(const job_description& job, const setup::job_settings& settings,
               void (*plan)(class job&)) try {
  for (const std::string& warning : program::check_job(job, settings, plan))
    fmt::print(stderr, "{}", warning);
  return exit_code::done;
} catch (const std::exception& error) {
  const failure described = describe_failure(error, job.spec_path, job.spec_text);
  fmt::print(stderr, "{}", described.text);
  return described.code;
}

std::unique_ptr<session::session_part> no_part(live::live_run& /*run*/) {
  program::explain_crashes();
  return nullptr;
}

} // namespace

int run_job(int argc, char** argv, const job_description& description, void (*plan)(job&)) {
  program::job_options options;
  // It is reported once MPI can see to it that only one rank does so.
  std::exception_ptr bad_options;
  try {
    read_options(argc, argv, description, options);
  } catch (const input_error& error) {
    if (options.only_checks || options.settings.mode == setup::run_mode::forecast) {
      fmt::print(stderr, "{}", describe_failure(error).text);
      return error.code;
    }
    bad_options = std::current_exception();
  }
  if (!options.help.empty()) {
    // Help must work where MPI cannot start, as on a login node.
    if (rank_by_environment() == 0) fmt::print("{}", options.help);
    return exit_code::done;
  }
  if (options.only_checks) return only_check(description, options.settings, plan);
  if (options.settings.mode == setup::run_mode::forecast)
    return forecast_job(description, options, plan);
  const program::witness beside(argv);
  program::listen_for_signals(!options.settings.checkpoints.folder.empty());
  options.settings.checkpoints.is_asked_to_stop = program::is_asked_to_stop;
  node::run_on_large_stack([&] {
    io::start_hdf5_before_mpi();
    comm::network ranks;
    program::end_rank_if_stuck(program::stall_limits_of(options.settings));
    program::program(ranks, description, std::move(options), no_part).run(plan, bad_options);
  });
  return exit_code::done;
}

} // namespace dcl
