// A rank of `dcl exec`. Usage: dcl-serve FOLDER [job options]
#include <csignal>

#include "jobs/program/crashes.hpp"
#include "jobs/program/program.hpp"
#include "jobs/program/witness.hpp"
#include "jobs/serve/request_server.hpp"
#include "runtime/platform/node/kernel_stacks.hpp"

namespace dcl::serve {
namespace {

exec_command_link link_to_command(comm::network& ranks, const std::string& folder) try {
  exec_command_link link{folder, {}, {}};
  if (folder == refused_folder) ranks.end_job({exit_code::bad_input, ""});
  if (ranks.rank() == 0) link.command = protocol::channel(folder, protocol::socket_name::command);
  const std::optional<std::string> setup = link.command.receive();
  if (ranks.rank() == 0 && !setup) {
    ranks.end_job(describe_failure(run_error(
        "the first rank is not on the node of `dcl exec`\nStart the command itself on every rank, "
        "as in `srun dcl exec -- PROGRAM`.")));
  }
  link.setup = restored<exec_setup>(ranks.broadcast(setup.value_or("")));
  return link;
} catch (const comm::peer_failure& first) {
  ranks.end_job(first.reported);
}

/// A batch system warns every process of a job, and the program may then want to read its buffers.
/// The ranks end when it has.
void leave_signals_to_program() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXFSZ})
    sigaddset(&held, signal);
  sigprocmask(SIG_BLOCK, &held, nullptr);
}

void serve(int argc, char** argv) {
  comm::network ranks;
  const exec_command_link link = link_to_command(ranks, argv[1]);
  job_description job;
  job.spec_path = link.setup.spec_path.empty() ? link.setup.program : link.setup.spec_path;
  job.spec_text = link.setup.spec_text;

  program::job_options options;
  std::exception_ptr bad_options;
  try {
    read_options(argc - 1, argv + 1, job, options);
  } catch (const input_error&) {
    bad_options = std::current_exception();
  }
  options.shows_progress = false;
  options.settings.history.clear();
  options.settings.other_files.push_back(link.setup.program);
  const auto server_for = [&](live::live_run& run) {
    auto made = std::make_unique<request_server>(run, link);
    program::explain_crashes();
    return made;
  };
  program::program(ranks, job, std::move(options), server_for)
      .run([](class job& statements) { statements.start(); }, bad_options);
}

} // namespace
} // namespace dcl::serve

int main(int argc, char** argv) {
  using namespace dcl;
  if (argc < 2) return exit_code::bad_input;
  const program::witness beside(argv);
  serve::leave_signals_to_program();
  node::run_on_large_stack([&] { serve::serve(argc, argv); });
  return exit_code::done;
}
