#include "runtime/network/failure_channel.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>

namespace dcl {
namespace {

template <typename Condition>
bool happens_within(double seconds, Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

void send_and_forget(const void* data, std::size_t bytes, int to, MPI_Comm ranks) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(data, static_cast<int>(bytes), MPI_BYTE, to, 0, ranks, &request);
  MPI_Request_free(&request);
}

} // namespace

failure_channel::failure_channel(const boost::mpi::communicator& world)
    : ranks_(world, boost::mpi::comm_duplicate) {
  MPI_Irecv(&incoming_, sizeof incoming_, MPI_BYTE, MPI_ANY_SOURCE, 0, ranks_, &listening_);
}

failure_channel::~failure_channel() {
  if (has_heard_) return;
  MPI_Cancel(&listening_);
  MPI_Wait(&listening_, MPI_STATUS_IGNORE);
}

std::optional<failure> failure_channel::poll() {
  if (!has_heard_) {
    int arrived = 0;
    MPI_Test(&listening_, &arrived, MPI_STATUS_IGNORE);
    has_heard_ = arrived != 0;
  }
  return has_heard_ ? std::optional(failure{incoming_.code, incoming_.text.data()}) : std::nullopt;
}

void failure_channel::end_job(const failure& own) {
  const auto announce = [&] {
    std::fflush(stdout);
    std::fputs(own.text.c_str(), stderr);
  };
  outgoing_.code = own.code;
  if (ranks_.rank() == 0) {
    announce();
    for (int other = 1; other < ranks_.size(); ++other)
      send_and_forget(&outgoing_, sizeof outgoing_.code, other, ranks_);
    leave_together(own.code, 3);
  }
  if (!poll()) {
    const std::size_t length = own.text.copy(outgoing_.text.data(), outgoing_.text.size() - 1);
    send_and_forget(&outgoing_, offsetof(notice, text) + length + 1, 0, ranks_);
    // Ranks give up at different times, so that the first one's abort silences the rest.
    if (!happens_within(10 + 2 * std::log2(ranks_.rank()), [&] { return poll().has_value(); })) {
      announce();
      ranks_.abort(own.code);
    }
  }
  leave_together(incoming_.code, 30);
}

/// Transfers and files are in no state to be finalised. If every rank exits with one code, the
/// launcher reports that code, where after an abort it may report the signal that killed a rank.
void failure_channel::leave_together(int code, double patience) {
  MPI_Request all_here = MPI_REQUEST_NULL;
  MPI_Ibarrier(ranks_, &all_here);
  const bool together = happens_within(patience, [&] {
    int ended = 0;
    MPI_Test(&all_here, &ended, MPI_STATUS_IGNORE);
    return ended != 0;
  });
  if (!together) ranks_.abort(code);
  std::_Exit(code);
}

} // namespace dcl
