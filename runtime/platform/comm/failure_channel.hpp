// How one rank's error reaches the others, and is printed once.
#pragma once

#include <array>
#include <boost/mpi/communicator.hpp>
#include <optional>

#include "core/messages.hpp"
#include "runtime/platform/comm/roll_call.hpp"

namespace dcl::comm {

/// A rank that fails reports to the first rank, which prints the first report and tells every rank
/// to stop. If the first rank does not answer, the reporter prints, and aborts the job.
///
/// The process's oldest channel also carries the roll call, so that a poll tests only one request.
class failure_channel {
public:
  explicit failure_channel(const boost::mpi::communicator& world);
  failure_channel(const failure_channel&) = delete;
  failure_channel& operator=(const failure_channel&) = delete;
  ~failure_channel();

  /// A report, on the first rank; the order to stop, on any other. It ends a job that has stalled
  /// past its time limit.
  std::optional<failure> poll();
  [[noreturn]] void end_job(const failure& own);
  /// For a failure of MPI itself, which may strike anywhere. It goes through the process's oldest
  /// channel. If there is none, or the job was ending already, it prints and aborts.
  [[noreturn]] static void end_process(const failure& own);
  [[nodiscard]] bool is_oldest() const;
  void limit_stalls(const stall_limits& limits);

private:
  struct notice {
    int code = 0;
    std::array<char, 16000> text{};
  };

  void listen();
  /// Whether a report or the order to stop has come.
  bool has_heard();
  void stop_listening();
  [[noreturn]] void leave_together(int code, double patience);

  boost::mpi::communicator ranks_;
  notice incoming_;
  notice outgoing_;
  MPI_Request listening_ = MPI_REQUEST_NULL;
  bool has_heard_ = false;
  std::optional<roll_call> roll_;
};

} // namespace dcl::comm
