// A job that a host program runs.
#include <fmt/format.h>

#include "core/errors.hpp"
#include "jobs/program/program.hpp"
#include "runtime/platform/comm/lone_tasks.hpp"
#include "runtime/run/live/host_callbacks.hpp"

namespace dcl {
namespace {

program::job_options options_of(const hosted_job& job, const job_description& described) {
  std::vector<std::string> words = job.options;
  words.insert(words.begin(), described.spec_path);
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  program::job_options options;
  read_options(static_cast<int>(argv.size()), argv.data(), described, options);
  if (!options.help.empty()) throw host_error(options.help);
  const setup::job_settings& settings = options.settings;
  if (!settings.checkpoints.folder.empty())
    throw input_error(
        "a hosted plan takes no --checkpoint, which would not hold the host's own state");
  if (options.only_checks ||
      (settings.mode != setup::run_mode::run && settings.mode != setup::run_mode::verify))
    throw input_error(
        "a hosted plan can only be run\nCheck, plan and tune its spec with the dcl command.");
  return options;
}

void check_kernels(const hosted_job& job) {
  const std::vector<kernel_description>& kernels = job.plan.description.kernels;
  for (const auto& [name, call] : job.after_launch) {
    if (std::ranges::count(kernels, name, &kernel_description::name) == 0)
      throw input_error(fmt::format(
          "the host program has a callback for '{}', and the spec launches no such kernel", name));
  }
}

} // namespace

void run_hosted(const hosted_job& job, int communicator) {
  comm::network ranks(communicator);
  job_description described = job.plan.description;
  std::erase_if(described.loads, [&](const load_description& load) {
    return live::feeder_of(job, load.dataset) != nullptr;
  });
  program::job_options options;
  std::string fault;
  try {
    comm::refuse_lone_task();
    options = options_of(job, described);
    check_kernels(job);
    if (ranks.rank() == 0) program::check_job(described, options.settings, job.plan.statements);
  } catch (const host_error& help) {
    fault = help.what();
  } catch (const user_error& error) {
    fault = describe_failure(error, described.spec_path, described.spec_text).text;
  }
  for (const std::string& text : ranks.gather(fault)) {
    if (!text.empty()) throw host_error(text);
  }
  program::program(ranks, described, std::move(options), [&](live::live_run& run) {
    return std::make_unique<live::host_callbacks>(run, job);
  }).run(job.plan.statements, nullptr);
  device::return_to_host_program();
}

} // namespace dcl
