// All that the runtime asks of MPI. One thread makes every call.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/messages.hpp"
#include "runtime/platform/comm/stall_limits.hpp"
#include "runtime/platform/comm/transport.hpp"

namespace dcl::comm {

/// Thrown by any call that waits or polls, once another rank has failed. Hand it to `end_job`.
class peer_failure : public std::exception {
public:
  explicit peer_failure(failure reported) : reported(std::move(reported)) {}
  failure reported;
};

/// Tidies up as this process's job is ended, by `end_job` or by an error of MPI's.
inline std::function<void()> before_ending_job;

/// No call blocks inside MPI for a rank that may have failed, so one rank's error ends them all.
/// An error of MPI's own does so from within the call that meets it.
class network final : public transport {
public:
  /// Starts MPI, and has all its ranks. It ends a task that MPI has not joined to the others.
  network();
  /// Every rank of that communicator calls this. It is given by MPI_Comm_c2f, and is duplicated.
  /// `most_events` are for its recorder's timeline.
  explicit network(int communicator, std::size_t most_events = 0);
  ~network() override;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  /// For MPI_Comm_f2c.
  [[nodiscard]] int communicator() const;
  /// Among the ranks that share this rank's memory.
  [[nodiscard]] int rank_on_node() const;
  [[nodiscard]] int size_of_node() const;

  void send(int to, int channel, const std::byte* data, std::size_t bytes,
            const regions::selection* strides = nullptr) override;
  ticket receive(int from, int channel, std::byte* data, std::size_t bytes,
                 const regions::selection* strides = nullptr) override;
  void start_broadcast(int root, std::byte* data, std::size_t bytes) override;
  void start_all_gather(std::byte* data, std::span<const regions::stretch> shares) override;
  void start_all_to_all(const std::byte* from, std::span<const regions::stretch> sent,
                        std::byte* to, std::span<const regions::stretch> received) override;
  void start_reduction(const std::byte* contributions, std::span<const regions::stretch> shares,
                       std::byte* total, scalar component, reduction combined) override;
  /// The totals are in the result once the transfer has ended, until the next such call.
  std::span<const std::int64_t> start_sum(std::span<const std::int64_t> values);

  [[nodiscard]] bool takes_device_memory() const override;
  void wait_for(ticket last) override;
  bool done() override;
  void wait() override;
  /// It also calls `on_poll`.
  void poll() override;
  /// Polls also name the ranks that keep this one waiting, and may end the job over them.
  void limit_stalls(const stall_limits& limits);
  /// Background work that needs this thread. It must not wait or poll. Nor may it throw: other
  /// ranks take a barrier that this one has entered as its promise to make the next call.
  std::function<void()> on_poll;
  /// Hears now and then of a wait that began at that time, and then of its end. It may neither use
  /// this network nor throw.
  std::function<void(trace::instant since, bool has_ended)> on_wait;

  // Every rank makes these calls in the same order. Only `exchange` needs all transfers to have
  // ended. Up to `exchange`, they never block inside MPI, so two networks can take turns.
  void barrier();
  void sum(std::span<std::int64_t> values);
  void least(std::span<std::int64_t> values) override;
  std::vector<std::string> gather(const std::string& own);
  /// One text for each rank, and one from each.
  std::vector<std::string> exchange(std::vector<std::string> texts);
  std::string broadcast(const std::string& from_first_rank);
  /// The other ranks get none.
  std::vector<std::string> gather_to_first(const std::string& own);
  std::vector<std::string> gather_on_node(const std::string& own);
  /// The lowest rank on this one's node, which stands for the node.
  int first_on_node();
  /// One rank of each node does the work, and then the others, which find its result in a cache.
  void first_on_node_first(const std::function<void()>& work);

  /// Prints the first failure of any rank, once, and ends every rank with its code.
  /// Any rank may call this at any time.
  [[noreturn]] void end_job(const failure& own);

private:
  struct state;
  std::unique_ptr<state> state_;
  int rank_ = 0;
  int size_ = 1;
};

} // namespace dcl::comm
