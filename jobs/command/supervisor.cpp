#include "jobs/command/supervisor.hpp"

#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>

#include "jobs/command/local_ranks.hpp"

namespace dcl {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr timespec between_requests{0, 100'000'000};
/// `timeout` signals a command and then its group, which is not a second Ctrl-C.
constexpr auto shortest_between_presses = 50ms;
/// A launcher that has no rank here after this long has started them on other machines.
constexpr auto longest_launch = 20s;

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int stop : {SIGTERM, SIGUSR1, SIGINT}) sigaddset(&signals, stop);
  // nohup has asked that the job outlive its terminal.
  struct sigaction on_hangup {};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  return signals;
}

void take_default_action(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

class supervisor {
public:
  supervisor(pid_t launcher, std::string program)
      : launcher_(launcher), program_(std::move(program)) {}

  /// Returns the launcher's status, as from waitpid.
  int wait(const sigset_t& signals) {
    int status = 0;
    while (waitpid(launcher_, &status, WNOHANG) == 0) {
      if (stopping_) ask_to_save();
      switch (sigtimedwait(&signals, nullptr, stopping_ ? &between_requests : nullptr)) {
        case SIGINT: interrupt(); break;
        case SIGTSTP: suspend(); break;
        case SIGTERM:
        case SIGUSR1:
        case SIGHUP: stopping_ = true; break;
        default: break;
      }
    }
    return status;
  }

private:
  /// SIGUSR1 kills a rank that has only just started. So it goes only to those that listen for it,
  /// and again until the job ends.
  void ask_to_save() {
    const std::vector<pid_t> ranks = local_ranks(launcher_, program_);
    for (const pid_t rank : ranks) {
      if (listens_for(rank, SIGUSR1)) kill(rank, SIGUSR1);
    }
    asked_ = asked_ || !ranks.empty();
    if (!asked_ && clock::now() - started_ > longest_launch) {
      kill(launcher_, SIGUSR1);
      asked_ = true;
    }
  }

  void interrupt() {
    if (!first_press_) {
      first_press_ = clock::now();
      stopping_ = true;
      std::fputs("\ndcl: saving a checkpoint. Press Ctrl-C again to end the job without it.\n",
                 stderr);
    } else if (clock::now() - *first_press_ > shortest_between_presses) {
      signal_ranks(SIGKILL);
      // The launcher gets SIGTERM as this process ends, and removes its own files.
      take_default_action(SIGINT);
    }
  }

  /// The launcher stays awake, so that it can still end the ranks if this process is killed.
  void suspend() {
    signal_ranks(SIGSTOP);
    take_default_action(SIGTSTP);
    signal_ranks(SIGCONT);
  }

  void signal_ranks(int signal) const {
    for (const pid_t rank : local_ranks(launcher_, program_)) kill(rank, signal);
  }

  pid_t launcher_;
  std::string program_;
  clock::time_point started_ = clock::now();
  std::optional<clock::time_point> first_press_;
  bool stopping_ = false;
  bool asked_ = false;
};

} // namespace

void hold_stop_signals() {
  const sigset_t signals = stop_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

int supervise(const command_line& launcher, const std::string& program) {
  sigset_t signals = stop_signals();
  // SIGPIPE, because Ctrl-C also ends a `tee` that standard error goes to.
  for (const int other : {SIGTSTP, SIGCHLD, SIGPIPE}) sigaddset(&signals, other);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // If this was inherited as ignored, the launcher's status would be thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  return exit_code_of(launcher, supervisor(start_apart(launcher), program).wait(signals));
}

} // namespace dcl
