// A transport between the ranks of a fake cluster. A send ends only once it has been received,
// which is the least that MPI promises, and transfers end when the scheduler likes.
#pragma once

#include <map>

#include "runtime/platform/comm/transport.hpp"
#include "tests/runtime/fake/scheduler.hpp"

namespace dcl::fake {

/// What lies between the ranks.
struct fabric {
  /// Bytes that one rank offers or awaits, as runs.
  using runs = std::vector<std::span<std::byte>>;
  struct message_end {
    operation* of;
    runs bytes;
    /// What a send held when it began.
    std::vector<std::byte> offered{};
  };
  /// One rank's part in a collective call. Both lists are by rank.
  struct call_part {
    operation* of = nullptr;
    std::vector<runs> sent{};
    std::vector<runs> received{};
    /// If set, all that a rank is sent is combined in its first `received`.
    std::optional<std::pair<scalar, reduction>> combined{};
  };

  fabric(scheduler& cluster, int ranks) : cluster(cluster), ranks(ranks) {}

  scheduler& cluster;
  int ranks;
  bool is_gpu_aware = false;
  /// By sender, receiver and channel: the sends and the receives that have no partner yet.
  std::map<std::array<int, 3>, std::array<std::deque<message_end>, 2>> unmatched;
  /// By the number of the call, and then by rank.
  std::map<std::size_t, std::map<int, call_part>> calls;
  std::map<std::size_t, std::vector<std::vector<std::int64_t>>> values_for_least;
  /// These count what has been started.
  std::int64_t strided_messages = 0;
  std::map<std::string, std::int64_t> collectives;
};

class rank_transport final : public comm::transport {
public:
  rank_transport(fabric& between, int rank) : fabric_(between), rank_(rank) {}

  void send(int to, int channel, const std::byte* data, std::size_t bytes,
            const regions::selection* strides) override;
  ticket receive(int from, int channel, std::byte* data, std::size_t bytes,
                 const regions::selection* strides) override;
  void start_broadcast(int root, std::byte* data, std::size_t bytes) override;
  void start_all_gather(std::byte* data, std::span<const regions::stretch> shares) override;
  void start_all_to_all(const std::byte* from, std::span<const regions::stretch> sent,
                        std::byte* to, std::span<const regions::stretch> received) override;
  void start_reduction(const std::byte* contributions, std::span<const regions::stretch> shares,
                       std::byte* total, scalar component, reduction combined) override;
  [[nodiscard]] bool takes_device_memory() const override { return fabric_.is_gpu_aware; }
  void wait_for(ticket last) override;
  bool done() override;
  void wait() override;
  void poll() override { fabric_.cluster.maybe_yield(); }
  void least(std::span<std::int64_t> values) override;

private:
  operation& begin(const char* name);
  void match(std::array<int, 3> route, bool is_send, fabric::message_end own);
  fabric::call_part begin_call(const char* name);
  void join(fabric::call_part own);

  fabric& fabric_;
  int rank_;
  std::vector<operation*> under_way_;
  std::size_t calls_ = 0;
  std::size_t leasts_ = 0;
};

} // namespace dcl::fake
