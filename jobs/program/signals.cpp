#include "jobs/program/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "core/errors.hpp"
#include "runtime/files/io/unfinished_files.hpp"
#include "runtime/platform/trace/whereabouts.hpp"

namespace dcl::program {
namespace {

std::atomic<bool> asked_to_stop = false;

[[noreturn]] void end_by(int received) {
  io::remove_unfinished_files();
  // mpirun kills the other ranks as soon as one has ended, and the first may not have had its turn.
  std::this_thread::sleep_for(std::chrono::milliseconds(250));
  std::signal(received, SIG_DFL);
  sigset_t alone;
  sigemptyset(&alone);
  sigaddset(&alone, received);
  pthread_sigmask(SIG_UNBLOCK, &alone, nullptr);
  std::raise(received);
  std::_Exit(exit_code::run_failed);
}

} // namespace

void listen_for_signals(bool can_save) {
  sigset_t heard;
  sigemptyset(&heard);
  for (const int stop : {SIGINT, SIGTERM, SIGUSR1, SIGHUP, SIGPIPE}) {
    struct sigaction before {};
    sigaction(stop, nullptr, &before);
    if (before.sa_handler != SIG_IGN || (can_save && stop != SIGHUP)) sigaddset(&heard, stop);
  }
  sigset_t blocked = heard;
  // A write past the limit on file sizes then fails as one to a full disk does.
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::thread([heard, can_save] {
    int interrupts = 0;
    for (siginfo_t got{}; true;) {
      const int received = sigwaitinfo(&heard, &got);
      if (received < 0) continue;
      if (!can_save || received == SIGHUP || (received == SIGINT && ++interrupts == 2)) {
        // A launcher that ends its ranks says why. Slurm's signal does not reach their witnesses.
        if (got.si_pid == getppid()) trace::own_whereabouts->has_said_why = true;
        end_by(received);
      }
      asked_to_stop = true;
    }
  }).detach();
}

bool is_asked_to_stop() { return asked_to_stop; }

} // namespace dcl::program
