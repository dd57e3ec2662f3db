#include "runtime/platform/comm/failure_channel.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>
#include <utility>

#include "runtime/platform/comm/finalise.hpp"
#include "runtime/platform/comm/mpi_errors.hpp"
#include "runtime/platform/comm/network.hpp"
#include "runtime/platform/trace/whereabouts.hpp"

namespace dcl::comm {
namespace {

constexpr const char* listening = "listening for failures";
constexpr const char* ending = "ending the job";
constexpr int failure_tag = 0;

/// Null once the job is ending.
failure_channel* oldest_channel = nullptr;

void begin_ending() {
  oldest_channel = nullptr;
  trace::own_whereabouts->has_said_why = true;
  if (before_ending_job) before_ending_job();
}

void announce(const failure& own) {
  std::fflush(stdout);
  std::fputs(own.text.c_str(), stderr);
}

[[noreturn]] void abort_job(MPI_Comm ranks, int code) {
  MPI_Abort(ranks, code);
  std::_Exit(code);
}

[[noreturn]] void end_alone(const failure& own) {
  begin_ending();
  announce(own);
  abort_job(MPI_COMM_WORLD, own.code);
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

} // namespace

failure_channel::failure_channel(const boost::mpi::communicator& world)
    : ranks_(world, boost::mpi::comm_duplicate) {
  listen();
  if (oldest_channel != nullptr) return;
  trace::own_whereabouts->rank = ranks_.rank();
  roll_.emplace(ranks_);
  oldest_channel = this;
}

failure_channel::~failure_channel() {
  if (oldest_channel == this) oldest_channel = nullptr;
  stop_listening();
}

void failure_channel::listen() {
  check_mpi(MPI_Irecv(&incoming_, sizeof incoming_, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, ranks_,
                      &listening_),
            listening);
}

bool failure_channel::has_heard() {
  for (MPI_Status status; !has_heard_ && test_request(listening_, listening, &status);) {
    has_heard_ = status.MPI_TAG == failure_tag;
    if (has_heard_) break;
    if (roll_) roll_->hear(status.MPI_TAG, status.MPI_SOURCE);
    listen();
  }
  return has_heard_;
}

/// A late message of a roll call is taken first, and gets no answer.
void failure_channel::stop_listening() {
  roll_.reset();
  if (has_heard()) return;
  check_mpi(MPI_Cancel(&listening_), listening);
  check_mpi(MPI_Wait(&listening_, MPI_STATUS_IGNORE), listening);
}

void failure_channel::limit_stalls(const stall_limits& limits) {
  if (roll_) roll_->limits = limits;
}

std::optional<failure> failure_channel::poll() {
  if (has_heard()) return failure{incoming_.code, incoming_.text.data()};
  // The silent rank would not join an orderly end.
  if (const std::optional<failure> stalled = roll_ ? roll_->poll() : std::nullopt)
    end_alone(*stalled);
  return std::nullopt;
}

void failure_channel::end_job(const failure& own) {
  begin_ending();
  outgoing_.code = own.code;
  const auto send = [&](std::size_t bytes, int to) {
    send_and_forget(std::as_bytes(std::span(&outgoing_, 1)).first(bytes), to, failure_tag, ranks_,
                    ending);
  };
  if (ranks_.rank() == 0) {
    announce(own);
    for (int other = 1; other < ranks_.size(); ++other) send(sizeof outgoing_.code, other);
    leave_together(own.code, 3);
  }
  if (!has_heard()) {
    const std::size_t length = own.text.copy(outgoing_.text.data(), outgoing_.text.size() - 1);
    send(offsetof(notice, text) + length + 1, 0);
    // Ranks give up at different times, so that the first one's abort silences the rest.
    if (!happens_within(10 + 2 * std::log2(ranks_.rank()), [&] { return has_heard(); })) {
      announce(own);
      abort_job(ranks_, own.code);
    }
  }
  leave_together(incoming_.code, 30);
}

void failure_channel::end_process(const failure& own) {
  if (oldest_channel != nullptr) oldest_channel->end_job(own);
  end_alone(own);
}

bool failure_channel::is_oldest() const { return oldest_channel == this; }

/// If every rank exits with one code, the launcher reports that code, where after an abort it may
/// report the signal that killed a rank.
void failure_channel::leave_together(int code, double patience) {
  MPI_Request all_here = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(ranks_, &all_here), ending);
  if (!happens_within(patience, [&] { return test_request(all_here, ending); }))
    abort_job(ranks_, code);
  // A host program's other processes are not coming.
  if (ranks_.size() < boost::mpi::communicator().size()) std::_Exit(code);
  stop_listening();
  finalise_and_exit(code);
}

} // namespace dcl::comm
