#include "runtime/network/failure_channel.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>
#include <utility>

#include "runtime/network/mpi_errors.hpp"
#include "runtime/network/network.hpp"

namespace dcl {
namespace {

constexpr const char* listening = "listening for failures";
constexpr const char* ending = "ending the job";

/// Null once the job is ending.
failure_channel* oldest_channel = nullptr;

void announce(const failure& own) {
  std::fflush(stdout);
  std::fputs(own.text.c_str(), stderr);
}

[[noreturn]] void abort_job(MPI_Comm ranks, int code) {
  MPI_Abort(ranks, code);
  std::_Exit(code);
}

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
  check_mpi(MPI_Isend(data, static_cast<int>(bytes), MPI_BYTE, to, 0, ranks, &request), ending);
  check_mpi(MPI_Request_free(&request), ending);
}

} // namespace

failure_channel::failure_channel(const boost::mpi::communicator& world)
    : ranks_(world, boost::mpi::comm_duplicate) {
  check_mpi(
      MPI_Irecv(&incoming_, sizeof incoming_, MPI_BYTE, MPI_ANY_SOURCE, 0, ranks_, &listening_),
      listening);
  if (oldest_channel == nullptr) oldest_channel = this;
}

failure_channel::~failure_channel() {
  if (oldest_channel == this) oldest_channel = nullptr;
  if (has_heard_) return;
  check_mpi(MPI_Cancel(&listening_), listening);
  check_mpi(MPI_Wait(&listening_, MPI_STATUS_IGNORE), listening);
}

std::optional<failure> failure_channel::poll() {
  has_heard_ = has_heard_ || test_request(listening_, listening);
  return has_heard_ ? std::optional(failure{incoming_.code, incoming_.text.data()}) : std::nullopt;
}

void failure_channel::end_job(const failure& own) {
  oldest_channel = nullptr;
  if (before_ending_job) before_ending_job();
  outgoing_.code = own.code;
  if (ranks_.rank() == 0) {
    announce(own);
    for (int other = 1; other < ranks_.size(); ++other)
      send_and_forget(&outgoing_, sizeof outgoing_.code, other, ranks_);
    leave_together(own.code, 3);
  }
  if (!poll()) {
    const std::size_t length = own.text.copy(outgoing_.text.data(), outgoing_.text.size() - 1);
    send_and_forget(&outgoing_, offsetof(notice, text) + length + 1, 0, ranks_);
    // Ranks give up at different times, so that the first one's abort silences the rest.
    if (!happens_within(10 + 2 * std::log2(ranks_.rank()), [&] { return poll().has_value(); })) {
      announce(own);
      abort_job(ranks_, own.code);
    }
  }
  leave_together(incoming_.code, 30);
}

void failure_channel::end_process(const failure& own) {
  if (oldest_channel != nullptr) oldest_channel->end_job(own);
  if (before_ending_job) before_ending_job();
  announce(own);
  abort_job(MPI_COMM_WORLD, own.code);
}

bool failure_channel::is_oldest() const { return oldest_channel == this; }

/// Transfers and files are in no state to be finalised. If every rank exits with one code, the
/// launcher reports that code, where after an abort it may report the signal that killed a rank.
void failure_channel::leave_together(int code, double patience) {
  MPI_Request all_here = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(ranks_, &all_here), ending);
  if (!happens_within(patience, [&] { return test_request(all_here, ending); }))
    abort_job(ranks_, code);
  std::_Exit(code);
}

} // namespace dcl
