#include "jobs/launch/supervisor.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>

#include "jobs/launch/banner_filter.hpp"
#include "jobs/launch/launcher.hpp"
#include "jobs/launch/local_ranks.hpp"
#include "jobs/launch/output_relay.hpp"

namespace dcl::launch {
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
  supervisor(const command_line& launcher, std::string program, bool can_save)
      : launcher_(start_apart(launcher, banners_.input())),
        program_(std::move(program)),
        can_save_(can_save) {}

  /// Returns the launcher's status, as from waitpid.
  int wait(const sigset_t& signals) {
    int status = 0;
    while (waitpid(launcher_, &status, WNOHANG) == 0) {
      const bool is_saving = can_save_ && stopped_by_ != 0;
      if (is_saving) ask_to_save();
      switch (const int signal =
                  sigtimedwait(&signals, nullptr, is_saving ? &between_requests : nullptr)) {
        case SIGINT: interrupt(); break;
        case SIGTSTP: suspend(); break;
        case SIGPIPE: note_closed_pipe(); break;
        case SIGTERM:
        case SIGUSR1:
        case SIGHUP: stop(signal); break;
        default: break;
      }
    }
    return status;
  }

  /// The first signal that asked the job to stop, or 0.
  [[nodiscard]] int stopped_by() const { return stopped_by_; }

private:
  void stop(int signal) {
    if (stopped_by_ != 0) return;
    stopped_by_ = signal;
    if (!can_save_) kill(launcher_, SIGTERM);
  }

  /// The signal may also have come from a write to standard error.
  void note_closed_pipe() {
    if (!relay_.has_lost_reader() || stopped_by_ != 0) return;
    std::fputs("dcl: nothing reads the job's output any more, so it stops\n", stderr);
    stop(SIGPIPE);
  }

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
      stop(SIGINT);
      if (can_save_) {
        std::fputs("\ndcl: saving a checkpoint. Press Ctrl-C again to end the job without it.\n",
                   stderr);
      }
    } else if (clock::now() - *first_press_ > shortest_between_presses) {
      signal_ranks(SIGKILL);
      // The launcher gets SIGTERM as this process ends, and removes its own files.
      take_default_action(SIGINT);
    }
  }

  /// The launcher stays awake, so that it can still end the ranks if this process is killed. Hydra
  /// cannot end one that is stopped, so a child waits to wake them in that case.
  void suspend() {
    const pid_t own = getpid();
    const pid_t waker = fork();
    if (waker == 0) {
      setsid();
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      const sigset_t signals = stop_signals();
      while (getppid() == own) sigwaitinfo(&signals, nullptr);
      signal_ranks(SIGCONT);
      std::_Exit(0);
    }
    signal_ranks(SIGSTOP);
    take_default_action(SIGTSTP);
    signal_ranks(SIGCONT);
    if (waker > 0 && kill(waker, SIGKILL) == 0) waitpid(waker, nullptr, 0);
  }

  /// A rank that leads a process group gets it there, so that its witness does too.
  void signal_ranks(int signal) const {
    for (const pid_t rank : local_ranks(launcher_, program_))
      kill(getpgid(rank) == rank ? -rank : rank, signal);
  }

  /// It comes first, as the launcher inherits its pipe.
  output_relay relay_;
  banner_filter banners_;
  pid_t launcher_;
  std::string program_;
  bool can_save_;
  clock::time_point started_ = clock::now();
  std::optional<clock::time_point> first_press_;
  int stopped_by_ = 0;
  bool asked_ = false;
};

} // namespace

void hold_stop_signals() {
  const sigset_t signals = stop_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

int supervise(const command_line& launcher, const std::string& program, bool can_save) {
  sigset_t signals = stop_signals();
  for (const int other : {SIGTSTP, SIGCHLD, SIGPIPE}) sigaddset(&signals, other);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // If this was inherited as ignored, the launcher's status would be thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  std::optional<supervisor> job(std::in_place, launcher, program, can_save);
  const int status = job->wait(signals);
  const int stopped_by = job->stopped_by();
  job.reset();
  // Hydra exits with 0 when it has been told to end a job.
  const bool may_be_unfinished = status != 0 || is_hydra();
  if (!can_save && stopped_by != 0 && may_be_unfinished) take_default_action(stopped_by);
  const int code = as_a_shells_code(exit_code_of(launcher, status));
  // A rank that dies as it starts has no witness yet.
  if (const int signal = code - shell_code_of_signals; signal > 0 && signal < NSIG) {
    const std::string line = fmt::format(
        "dcl: the launcher ended with code {}, as it does when a rank gets signal {} ({})\n", code,
        signal, strsignal(signal));
    std::fputs(line.c_str(), stderr);
  }
  return code;
}

} // namespace dcl::launch
