#include "jobs/command/commands.hpp"

#include <fmt/format.h>

#include <sched.h>

#include <algorithm>
#include <cstdio>

#include "compiler/driver/compile.hpp"
#include "compiler/driver/starter_spec.hpp"
#include "core/edited_kernels.hpp"
#include "core/errors.hpp"
#include "jobs/launch/built_job.hpp"
#include "jobs/launch/cache.hpp"
#include "jobs/launch/files.hpp"
#include "jobs/launch/launcher.hpp"
#include "jobs/launch/toolchain.hpp"

namespace dcl {
namespace {

compile_result compile_and_report(const command_options& given) {
  compile_result result = compile(
      request_for(given, given.to_verify ? compile_purpose::verify : compile_purpose::study));
  fmt::print(stderr, "{}", result.diagnostics);
  return result;
}

command_line job_line(const built_job& built, const command_options& given) {
  command_line job{built.program};
  for (const std::string& setting : given.settings) job.insert(job.end(), {"--set", setting});
  job.insert(job.end(), given.passed_on.begin(), given.passed_on.end());
  return job;
}

/// Two at least, since a link has two ends.
int ranks_to_calibrate() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::max(CPU_COUNT(&allowed), 2) : 2;
}

} // namespace

int check_command(const command_options& given) {
  const compile_result result = compile(request_for(given, compile_purpose::check));
  fmt::print(stderr, "{}", result.diagnostics);
  return result.plan ? exit_code::done : exit_code::bad_input;
}

int compile_command(const command_options& given) {
  const compile_result result = compile_and_report(given);
  if (!result.plan) return exit_code::bad_input;
  refuse_to_replace(given.output, result.files_read);
  refuse_to_replace(given.depfile, result.files_read);

  if (!given.depfile.empty()) {
    publish_text(given.depfile, dependency_rule(given.output, result.files_read));
  }
  if (given.output.empty()) {
    print_text(*result.plan, "the plan");
  } else {
    publish_text(given.output, *result.plan);
  }
  return exit_code::done;
}

int build_command(const command_options& given) {
  const compile_result result = compile_and_report(given);
  if (!result.plan) return exit_code::bad_input;
  refuse_to_replace(given.output, result.files_read);
  refuse_to_replace(given.output, {given.host_files.begin(), given.host_files.end()},
                    "a file of the host program");
  build_program(*result.plan, given.output, given.host_files);
  return exit_code::done;
}

int translate_command(const command_options& given) {
  const translate_result result =
      translate_file({given.source, given.build_options, given.kernels, cuda_tools()});
  fmt::print(stderr, "{}", result.diagnostics);
  if (!result.text) return exit_code::bad_input;
  refuse_to_replace(given.output, result.files_read, "the source or a file that it includes");
  if (given.output.empty()) {
    print_text(*result.text, "the translation");
  } else {
    publish_text(given.output, *result.text);
  }
  return exit_code::done;
}

int infer_command(const command_options& given) {
  if (given.spec.ends_with(".cl") || is_cuda(given.spec)) {
    if (!given.settings.empty()) throw input_error("--set is for a spec");
    const translate_result result =
        starter_spec({given.spec, given.build_options, {}, cuda_tools()});
    fmt::print(stderr, "{}", result.diagnostics);
    if (!result.text) return exit_code::bad_input;
    print_text(*result.text, "the spec");
    return exit_code::done;
  }
  if (!given.build_options.empty()) throw input_error("--options is for a .cl, .cu or .ptx file");
  const compile_result result = compile(request_for(given, compile_purpose::infer));
  fmt::print(stderr, "{}", result.diagnostics);
  if (!result.plan) return exit_code::bad_input;
  print_text(result.inferred, "the meta-functions");
  return exit_code::done;
}

int run_command(const command_options& given) {
  prepare_to_launch(given.passed_on);
  const std::optional<built_job> built =
      build_with_cache(given.spec, given.settings, purpose_of(given.passed_on));
  if (!built) return exit_code::bad_input;
  return launch_ranks(given.ranks, job_line(*built, given));
}

int verify_command(const command_options& given) {
  const std::optional<built_job> built =
      build_with_cache(given.spec, given.settings, compile_purpose::verify);
  if (!built) return exit_code::bad_input;
  const command_line job = job_line(*built, given);
  if (is_rank_of_a_launcher()) become(job);
  return launch_ranks(1, job);
}

int tune_command(const command_options& given) {
  const std::optional<built_job> built =
      build_with_cache(given.spec, given.settings, compile_purpose::study);
  if (!built) return exit_code::bad_input;
  command_line job = job_line(*built, given);
  job.insert(job.begin() + 1, {"--tune-for", "50"});
  if (is_rank_of_a_launcher()) become(job);
  return launch_ranks(1, job);
}

int plan_command(const command_options& given) {
  const std::optional<built_job> built =
      build_with_cache(given.spec, given.settings, compile_purpose::study);
  if (!built) return exit_code::bad_input;
  command_line job = job_line(*built, given);
  job.insert(job.end(), {"--plan", std::to_string(given.ranks)});
  become(job);
}

int calibrate_command(const command_options& given) {
  command_line probe{installed_part("libexec/dcl/dcl-calibrate"), given.output, given.devices,
                     given.probes ? std::to_string(*given.probes) : "usual", given.samples_output};
  probe.insert(probe.end(), given.samples_given.begin(), given.samples_given.end());
  if (!is_rank_of_a_launcher())
    return launch_ranks(given.ranks > 0 ? given.ranks : ranks_to_calibrate(), probe);
  if (given.ranks > 0) throw input_error("-n is the launcher's to give, under mpirun or srun");
  become(probe);
}

// OpenCL drivers load an LLVM of their own, which must not meet the compiler's in one process.
int devices_command(const command_options& /*given*/) {
  become({installed_part("libexec/dcl/dcl-devices")});
}

} // namespace dcl
