// The roll call, which finds the ranks that keep the others waiting.
#pragma once

#include <mpi.h>

#include <array>
#include <optional>
#include <vector>

#include "core/messages.hpp"
#include "runtime/platform/comm/stall_limits.hpp"
#include "runtime/platform/trace/recorder.hpp"

namespace dcl::comm {

/// A rank that has polled for half its patience, with no progress, calls all the others. Each
/// answers when it next polls, which it does in every wait and between steps. Those that stay
/// silent for the other half are named. Nothing is sent while the job moves.
///
/// Any rank may call, since the first may be the silent one. Higher ranks call later, and leave it
/// to a caller that they have heard.
class roll_call {
public:
  /// The tags of its messages, which are empty.
  enum tag : std::uint8_t { call = 1, answer };

  /// Collective. The owner of `channel` receives the messages, and hands them to `hear`.
  explicit roll_call(MPI_Comm channel);

  void hear(int what, int from);
  /// For every poll. It prints warnings, and returns a failure if the job must end.
  std::optional<failure> poll() { return ++polls_ % 16 == 0 ? review() : std::nullopt; }

  stall_limits limits;

private:
  std::optional<failure> review();
  void call_all();
  std::optional<failure> conclude();
  [[nodiscard]] std::string name_silent_ranks() const;
  /// It grows with the waits that have turned out to end.
  [[nodiscard]] double patience() const { return std::max(limits.patience, 2 * longest_wait_); }

  MPI_Comm channel_;
  int rank_ = 0;
  std::vector<std::array<char, 64>> node_names_;
  unsigned polls_ = 0;
  trace::instant reviewed_at_ = 0;
  std::uint64_t progress_seen_ = 0;
  double longest_wait_ = 0;

  /// Of the wait under way. Times are in seconds since it began.
  struct stall {
    double waited = 0;
    double warned_at = 0;
    double called_at = 0;
    /// Until then, another rank is doing the calling.
    double deferred_until = 0;
    /// By rank. Empty unless this rank has a call open.
    std::vector<bool> is_silent;
  } stall_;
};

} // namespace dcl::comm
