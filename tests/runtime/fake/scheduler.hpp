// Runs the ranks of a fake cluster in one thread, and their queued operations in a random legal
// order. It fails any two operations on the same bytes that nothing has put in order.
#pragma once

#include <boost/context/fiber.hpp>
#include <deque>
#include <functional>
#include <span>
#include <stdexcept>

#include "tests/runtime/dice.hpp"

namespace dcl::fake {

/// A hazard, a stray access or a deadlock.
class violation : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

/// By stream, how many of its operations are known to come before something.
using vector_clock = std::vector<std::size_t>;

/// By their addresses.
struct touched_words {
  std::vector<const std::byte*> reads;
  std::vector<const std::byte*> writes;

  void note(std::span<const std::byte> bytes, bool is_write);
};

/// A command of a stream, or one rank's end of a transfer.
struct operation {
  const char* name = "";
  int rank = 0;
  /// A transfer has none.
  int stream = -1;
  /// It counts the operation itself.
  vector_clock after{};
  /// These two are ticks of the scheduler's. The second is when the host saw a transfer end.
  std::size_t issued = 0;
  std::size_t seen_ended = SIZE_MAX;
  bool has_run = false;
  std::function<void(operation&)> work{};
  /// All that it has touched, and what of that lies in memory that other ranks may have opened.
  touched_words touched{};
  touched_words shared{};
  /// For a receive, what the sender's host knew to have ended.
  vector_clock told{};
};

class scheduler {
public:
  scheduler(int ranks, unsigned seed);

  /// Calls `rank_main(rank)` for every rank, and returns when all have. Throws what any throws.
  void run(const std::function<void(int)>& rank_main);

  int add_stream(int rank);
  /// It may run once the stream's earlier operations have, and `awaited` too unless that is null.
  const operation& enqueue(int stream, const char* name, std::function<void(operation&)> work,
                           const operation* awaited = nullptr);
  /// Blocks the calling rank until the stream's operation has run.
  void await(const operation& queued);
  /// The calling rank has seen that an operation of any rank's stream has run.
  void see_run(const operation& ran);
  [[nodiscard]] const operation* last_of(int stream) const { return streams_[stream].last; }

  /// Whether any stream has waited for another.
  [[nodiscard]] bool has_ordered_streams() const { return has_ordered_streams_; }

  operation& begin_transfer(int rank, const char* name);
  /// `deliver` is called at some later time, and then these ends of transfers have run.
  void when_delivered(std::vector<operation*> ends, std::function<void()> deliver);
  void see_ended(operation& transfer);

  /// Lets anything else happen until the condition holds.
  void block_until(std::function<bool()> holds);
  /// Now and then, lets something else happen.
  void maybe_yield();

private:
  struct rank_state {
    boost::context::fiber fiber;
    std::function<bool()> awaited;
    /// What the host knows to have ended.
    vector_clock known;
    std::vector<operation*> done;
  };
  struct stream_state {
    int rank = 0;
    /// Each with the operation of another stream that it waits for, or null.
    std::deque<std::pair<operation*, const operation*>> waiting{};
    const operation* last = nullptr;
  };
  struct delivery {
    std::vector<operation*> ends;
    std::function<void()> deliver;
  };

  bool take_turn();
  void run_stream(stream_state& ready);
  void complete(operation& ran);
  static void require_order(const std::vector<operation*>& done, operation& ran,
                            touched_words operation::*which);

  dice roll_;
  /// How eager ranks, streams and transfers are, which differs greatly from seed to seed.
  std::array<std::int64_t, 3> eagerness_{};
  std::size_t now_ = 0;
  std::deque<operation> operations_;
  std::vector<stream_state> streams_;
  std::vector<delivery> deliveries_;
  std::vector<operation*> done_on_shared_;
  std::exception_ptr fault_;
  boost::context::fiber main_;
  int running_ = 0;
  bool has_ordered_streams_ = false;
  std::vector<rank_state> ranks_;
};

} // namespace dcl::fake
