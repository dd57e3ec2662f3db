#include "jobs/submit/submit.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "core/errors.hpp"
#include "jobs/exec/compile_service.hpp"
#include "jobs/exec/host_process.hpp"
#include "jobs/launch/built_job.hpp"
#include "jobs/launch/files.hpp"
#include "jobs/launch/toolchain.hpp"
#include "jobs/submit/batch_script.hpp"
#include "jobs/submit/slurm_log.hpp"

namespace dcl::submit {
namespace fs = std::filesystem;
namespace {

/// As with sbatch, --chdir names the folder of the job's paths. The spec's path is the command's.
submission in_its_folder(submission asked) {
  const std::string folder = value_of(asked.slurm, "chdir");
  if (folder.empty()) return asked;
  if (!asked.spec.empty()) asked.spec = fs::absolute(asked.spec);
  if (chdir(folder.c_str()) != 0) {
    throw input_error(fmt::format("cannot work in '{}': {}", folder, std::strerror(errno)));
  }
  return asked;
}

/// Gives each task a program in the cache. Tasks share one unless they differ in a parameter that
/// goes into build options. Returns the files read, or nothing after an error in the spec.
std::optional<std::vector<fs::path>> build_programs(const std::string& spec,
                                                    std::vector<batch_task>& tasks) {
  std::optional<launch::built_job> built;
  std::map<std::vector<std::string>, fs::path> by_fixed_settings;
  const auto fixed_settings = [&](const batch_task& task) {
    std::vector<std::string> settings = task.settings();
    std::erase_if(settings, [&](const std::string& setting) {
      const std::string name = setting.substr(0, setting.find('='));
      return built && std::ranges::count(built->fixed_parameters, name) == 0;
    });
    return settings;
  };
  for (batch_task& task : tasks) {
    if (!by_fixed_settings.contains(fixed_settings(task))) {
      built = launch::build_with_cache(spec, task.settings(), launch::purpose_of(task.command()));
      if (!built) return std::nullopt;
      by_fixed_settings[fixed_settings(task)] = built->program;
    }
    task.program = by_fixed_settings.at(fixed_settings(task));
  }
  return built ? std::optional(built->files_read) : std::nullopt;
}

/// The program prints the error.
bool passes_check(const batch_task& task) {
  launch::command_line command = task.command();
  command.insert(command.begin() + 1, "--check");
  if (launch::run_to_end(command)) return true;
  if (!task.point.empty()) fmt::print(stderr, "That is in the job for {}.\n", task.point);
  return false;
}

/// Makes the tasks ready to run. Returns the files read, or nothing after an error is printed.
std::optional<std::vector<fs::path>> prepare(const submission& asked,
                                             std::vector<batch_task>& tasks) {
  if (asked.host_command.empty()) {
    const auto sources = build_programs(asked.spec, tasks);
    return sources && std::ranges::all_of(tasks, passes_check) ? sources : std::nullopt;
  }
  std::vector<fs::path> read{exec::host_program_path(asked.host_command.front())};
  batch_task& task = tasks.front();
  task.program = installed_part("bin/dcl");
  task.host_command = asked.host_command;
  if (asked.spec.empty()) return read;
  if (!exec::read_host_spec(asked.spec)) return std::nullopt;
  task.options.push_back({"spec", read.emplace_back(asked.spec)});
  return read;
}

fs::path make_job_folder(const std::string& name) {
  for (int number = 1;; ++number) {
    fs::path folder = fs::absolute(fmt::format("{}.job-{}", name, number));
    std::error_code fault;
    if (fs::create_directory(folder, fault)) return folder;
    if (fault && fault != std::errc::file_exists) {
      throw input_error(fmt::format("cannot make '{}': {}", folder.string(), fault.message()));
    }
  }
}

/// The job then outlives changes to the spec, the cache and dcl itself.
void freeze_programs(std::vector<batch_task>& tasks, const fs::path& folder,
                     const std::string& name) {
  std::map<fs::path, fs::path> copies;
  for (batch_task& task : tasks) {
    const fs::path next =
        folder / (copies.empty() ? name : fmt::format("{}-{}", name, copies.size() + 1));
    const auto [copy, is_new] = copies.emplace(task.program, next);
    if (is_new) fs::copy_file(task.program, next);
    task.program = copy->second;
  }
}

void mention_earlier_checkpoints(const std::vector<batch_task>& tasks) {
  for (const batch_task& task : tasks) {
    const std::string folder = value_of(task.options, "checkpoint");
    std::error_code not_there;
    if (fs::is_empty(folder, not_there) || not_there) continue;
    fmt::print(stderr,
               "dcl: '{}' is from an earlier run, which the job will go on from. To start afresh, "
               "remove it.\n",
               folder);
  }
}

} // namespace

int submit_command(const submission& as_given) {
  const batch_template form;
  const submission asked = in_its_folder(as_given);
  std::vector<batch_task> tasks = tasks_of(asked);
  const slurm_options options = slurm_options_for(asked, tasks.size());
  const auto sources = prepare(asked, tasks);
  if (!sources) return exit_code::bad_input;
  check_logs(asked, tasks, *sources);
  if (asked.print_only) {
    launch::print_text(form.fill(options, tasks), "the script");
    return exit_code::done;
  }

  launch::command_line sbatch = sbatch_arguments(options);
  sbatch.insert(sbatch.begin(), launch::find_tool("Slurm command", "DCL_SBATCH", "sbatch"));
  mention_earlier_checkpoints(tasks);
  const fs::path folder = make_job_folder(plain_name(asked));
  std::error_code ignored;
  try {
    if (asked.host_command.empty()) freeze_programs(tasks, folder, plain_name(asked));
    sbatch.push_back(folder / "job.sbatch");
    launch::write_text(sbatch.back(), form.fill(options, tasks));
  } catch (...) {
    fs::remove_all(folder, ignored);
    throw;
  }

  const bool succeeded = launch::run_to_end(sbatch);
  // With --wait, sbatch also fails for a job that it did queue.
  const bool queued =
      (succeeded || has_option(asked.slurm, "wait")) && !has_option(asked.slurm, "test-only");
  if (!queued) fs::remove_all(folder, ignored);
  return succeeded ? exit_code::done : exit_code::run_failed;
}

} // namespace dcl::submit
