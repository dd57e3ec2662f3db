// How ranks that never wait for one another pick one pass of a loop to save or stop after.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/platform/comm/network.hpp"

namespace dcl::comm {

/// Each includes those before it.
enum class wish : std::uint8_t {
  none,
  keep_up, ///< Ranks that have run far ahead wait, so that a later stop is not far off.
  save,
  stop
};

/// Every rank passes the same *save points*, in order. While no rank has a wish, nothing is sent.
///
/// A rank with a wish calls a round, through the first rank. Each rank joins when it next polls,
/// which it also does while it waits for a halo, and promises not to pass its next save point until
/// the round ends. The furthest of those save points is the agreed one. So no rank waits for more
/// than a poll by the others, and none can have passed that save point.
class agreement {
public:
  /// Collective.
  explicit agreement(network& ranks);
  agreement(const agreement&) = delete;
  agreement& operator=(const agreement&) = delete;
  ~agreement();

  /// It stands until it is granted. A wish to keep up is the first rank's alone to make.
  void make(wish wanted);
  [[nodiscard]] bool has_wish() const { return own_ != wish::none; }
  [[nodiscard]] bool is_idle() const { return phase_ == phase::idle; }
  void poll();
  /// What all ranks do at this save point.
  wish pass_save_point();
  /// After the last save point. Returns once all ranks have called it.
  void close();

private:
  enum class phase : std::uint8_t { idle, in_round, agreed, closed };
  /// Each is reduced to its greatest over all ranks.
  enum field : std::uint8_t {
    promised_save_point,
    next_save_point,
    negated_next_save_point,
    wished,
    is_relaxed,
    any_closed,
    any_open,
    fields
  };

  void listen();
  void call(int64_t message);
  void join(bool relaxed);
  void conclude();

  network& ranks_;
  MPI_Comm channel_ = MPI_COMM_NULL;
  phase phase_ = phase::idle;
  wish own_ = wish::none;
  bool is_closing_ = false;
  int64_t next_save_point_ = 0;
  int64_t promised_ = 0;
  int64_t round_ = 0;
  std::array<int64_t, fields> values_{};
  MPI_Request reducing_ = MPI_REQUEST_NULL;

  /// A call is twice its round, plus 1 if the round is relaxed.
  int64_t incoming_ = 0;
  int64_t latest_call_ = -2;
  int64_t outgoing_ = 0;
  MPI_Request listening_ = MPI_REQUEST_NULL;
  std::vector<MPI_Request> calling_;
};

} // namespace dcl::comm
