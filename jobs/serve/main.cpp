// A rank of `dcl exec`. Usage: dcl-serve FOLDER [job options]
#include <csignal>

#include "core/launcher_variables.hpp"
#include "jobs/program/crashes.hpp"
#include "jobs/program/program.hpp"
#include "jobs/program/witness.hpp"
#include "jobs/serve/request_server.hpp"
#include "runtime/platform/node/kernel_stacks.hpp"

namespace dcl::serve {
namespace {

void no_statements(job& statements) { statements.start(); }

/// What a rank takes from its arguments and from the command.
struct served_job {
  job_description described;
  program::job_options options;
  std::exception_ptr bad_options;

  served_job(const exec_setup& setup, int argc, char** argv) {
    described.spec_path = setup.spec_path.empty() ? setup.program : setup.spec_path;
    described.spec_text = setup.spec_text;
    try {
      read_options(argc - 1, argv + 1, described, options);
    } catch (const input_error&) {
      bad_options = std::current_exception();
    }
    options.shows_progress = false;
    options.settings.history.clear();
    options.settings.other_files.push_back(setup.program);
  }

  /// A fault is met again, and reported, once MPI has started.
  [[nodiscard]] bool is_valid() const try {
    if (!bad_options) program::check_job(described, options.settings, no_statements);
    return !bad_options;
  } catch (const std::exception&) {
    return false;
  }
};

/// The link stays closed if the command is not there.
exec_command_link greet_command(const std::string& folder) {
  exec_command_link link{{folder, protocol::socket_name::command}, {}, {}};
  const std::optional<std::string> setup = link.command.receive();
  if (!setup) return {};
  link.setup = restored<exec_setup>(*setup);
  link.door.emplace(folder, protocol::socket_name::ranks);
  return link;
}

/// A rank that knows that it is the first lets the program start while MPI and the drivers do.
exec_command_link link_before_mpi(int argc, char** argv) {
  const bool is_first = rank_for_mpi() == 0 || std::getenv(lone_rank_variable) != nullptr;
  if (!is_first || argv[1] == std::string_view(refused_folder)) return {};
  exec_command_link link = greet_command(argv[1]);
  if (link.command && served_job(link.setup, argc, argv).is_valid())
    link.command.send(saved(rank_news::has_checked_options));
  return link;
}

void share_setup(comm::network& ranks, exec_command_link& link, const std::string& folder) try {
  if (folder == refused_folder) ranks.end_job({exit_code::bad_input, ""});
  if (ranks.rank() == 0 && !link.command) link = greet_command(folder);
  if (ranks.rank() == 0 && !link.command) {
    ranks.end_job(describe_failure(run_error(
        "the first rank is not on the node of `dcl exec`\nStart the command itself on every rank, "
        "as in `srun dcl exec -- PROGRAM`.")));
  }
  link.setup = restored<exec_setup>(ranks.broadcast(saved(link.setup)));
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
  exec_command_link link = link_before_mpi(argc, argv);
  comm::network ranks;
  share_setup(ranks, link, argv[1]);
  served_job served(link.setup, argc, argv);
  const auto server_for = [&](live::live_run& run) {
    auto made = std::make_unique<request_server>(run, link);
    program::explain_crashes();
    return made;
  };
  program::program(ranks, served.described, std::move(served.options), server_for)
      .run(no_statements, served.bad_options);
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
