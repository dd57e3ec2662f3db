// `dcl doctor`.
#include "core/checkup.hpp"
#include "core/installation.hpp"
#include "core/launcher_variables.hpp"
#include "jobs/command/commands.hpp"
#include "jobs/launch/built_job.hpp"
#include "jobs/launch/files.hpp"
#include "jobs/launch/launcher.hpp"
#include "jobs/launch/toolchain.hpp"

namespace dcl::command {
namespace {

/// Each element takes its neighbour's value, round a ring, so the ranks must exchange halos.
constexpr const char* trial_kernel =
    R"(kernel void turn(global const int* a, global int* b, int n) {
  b[get_global_id(0)] = a[(get_global_id(0) + 1) % n];
})";
constexpr const char* trial_spec = R"(source "trial.cl"
let n = 1 << 20
buffer int a[n], b[n]
run {
  a[i in *] = i
  for step in 0..<2 { turn(a, b, n) over (n)  swap a, b }
  require a[n / 2 - 1] == n / 2 + 1 && a[n - 1] == 1 && sum(a) == n * (n - 1) / 2, "the result is wrong"
  store a[0..<16]
})";

bool is_task_of_a_launcher() {
  return (is_rank_of_a_launcher() || ranks_by_environment()) && !is_typed_in_a_step();
}

void check_tool(checkup& found, const char* subject, const std::string& role, const char* variable,
                const std::string& recorded) try {
  checkup::say(subject, launch::find_tool(role, variable, recorded_tool(recorded)).string());
} catch (const user_error& error) {
  found.complain(error.what());
}

std::optional<launch::built_job> build_trial() try {
  return launch::build_with_cache("trial.dcl", {}, driver::compile_purpose::run);
} catch (const run_error&) {
  throw run_error(
      fmt::format("a small job could not be built\nSet DCL_CXX to a C++20 compiler like {}, which "
                  "built dcl, and "
                  "load the modules that were loaded then.",
                  recorded_tool("compiler")));
}

void run_trial(checkup& found, const std::filesystem::path& folder) try {
  const launch::pending_file scratch(folder / "trial");
  const std::filesystem::path& in = scratch.folder();
  launch::write_text(in / "trial.cl", trial_kernel);
  launch::write_text(in / "trial.dcl", trial_spec);
  // From inside, the plan has the same text each time, and so comes from the cache.
  current_path(in);
  const std::optional<launch::built_job> built = build_trial();
  const bool has_run = built && launch::run_to_end(launch::launcher_line(
                                    2, {built->program, "--checkpoint", "saved", "--history",
                                        "none", "--strict", "--quiet"}));
  if (has_run && exists(in / "trial.h5"))
    return checkup::say("Job", "a small one was built, and ran right on 2 ranks");
  found.complain(
      fmt::format("a small job did not run on 2 ranks\n"
                  "The launcher must be that of dcl's MPI, {}. DCL_MPIEXEC names another.\n"
                  "Where a login node may not start ranks, use `srun -n 2 dcl doctor`.",
                  recorded_tool("mpi")));
} catch (const user_error& error) {
  found.complain(error.what());
}

} // namespace

int doctor_command(const launch::command_options& given) {
  const std::filesystem::path program = installed_part("libexec/dcl/dcl-doctor");
  const std::filesystem::path folder = std::filesystem::absolute(given.folder);
  if (is_task_of_a_launcher()) launch::become({program, "allocation", folder});

  checkup found;
  checkup::say("dcl", DCL_VERSION ", in " + installed_part("bin").parent_path().string());
  check_tool(found, "Compiler", "C++ compiler", "DCL_CXX", "compiler");
  check_tool(found, "Launcher", "MPI launcher", "DCL_MPIEXEC", "launcher");
  const std::filesystem::path sbatch = launch::find_program("sbatch");
  checkup::say("Slurm", sbatch.empty() ? "none on the PATH, which only `dcl submit` needs"
                                       : sbatch.string());
  if (!launch::run_to_end({program, "node", folder})) found.code = exit_code::run_failed;
  if (found.code == exit_code::done) run_trial(found, folder);
  return found.code;
}

} // namespace dcl::command
