#include "runtime/platform/comm/finalise.hpp"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

namespace dcl::comm {
namespace {

std::atomic<int> final_code = 0;

/// The libraries' complaints about unmatched messages and open files would bury the job's own
/// message. A copy of each stream stays open, as launchers take their end for the rank's.
void silence_libraries() {
  std::fflush(nullptr);
  const int nowhere = open("/dev/null", O_WRONLY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (dup(stream) >= 0) dup2(nowhere, stream);
  }
}

} // namespace

void finalise_and_exit(int code) {
  final_code = code;
  for (const int crash : {SIGSEGV, SIGBUS, SIGABRT})
    std::signal(crash, [](int) { std::_Exit(final_code); });
  std::thread([code] {
    std::this_thread::sleep_for(std::chrono::seconds(10));
    std::_Exit(code);
  }).detach();
  silence_libraries();
  MPI_Finalize();
  std::_Exit(code);
}

} // namespace dcl::comm
