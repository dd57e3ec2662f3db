#include "jobs/serve/doorbell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <climits>
#include <thread>

#include "core/archive.hpp"

namespace dcl::serve {
namespace {

/// Each has a cache line to itself.
struct alignas(64) counter {
  /// It wraps round.
  std::atomic<std::uint32_t> count;
  std::atomic<std::uint32_t> sleepers;
};

counter& counter_of(int rank, const protocol::shared_memory& memory) {
  return reinterpret_cast<counter*>(memory.data())[rank];
}

} // namespace

doorbell::doorbell(comm::network& ranks) : ranks_(ranks) {
  if (ranks.rank() == 0)
    memory_ = std::make_unique<protocol::shared_memory>(ranks.size() * sizeof(counter));
  const std::string offered = ranks.broadcast(memory_ ? saved(memory_->offer()) : "");
  if (ranks.first_on_node() == 0 && !memory_) {
    const auto address = restored<protocol::shared_memory::address>(offered);
    memory_ = protocol::shared_memory::open(address);
  }
  std::array<std::int64_t, 1> is_reached{memory_ ? 1 : 0};
  ranks.least(is_reached);
  reaches_all_ = is_reached[0] != 0;
}

void doorbell::advance(int rank) {
  counter& own = counter_of(rank, *memory_);
  ++own.count;
  if (own.sleepers > 0) syscall(SYS_futex, &own.count, FUTEX_WAKE, INT_MAX);
}

/// The counter is never more than one short.
void doorbell::await(int rank, std::uint32_t count, std::chrono::microseconds spin) {
  counter& other = counter_of(rank, *memory_);
  const std::uint32_t before = count - 1;
  const auto until = std::chrono::steady_clock::now() + spin;
  while (other.count == before && std::chrono::steady_clock::now() < until)
    std::this_thread::yield();
  constexpr timespec between_polls{0, 2'000'000};
  while (other.count == before) {
    ++other.sleepers;
    syscall(SYS_futex, &other.count, FUTEX_WAIT, before, &between_polls);
    --other.sleepers;
    if (other.count == before) ranks_.poll();
  }
}

void doorbell::ring() { advance(0); }

void doorbell::await_ring(std::chrono::microseconds spin) {
  ++heard_;
  if (memory_) await(0, heard_, spin);
}

void doorbell::report_to_first(std::chrono::microseconds spin) {
  if (!reaches_all_ || ranks_.size() == 1) return ranks_.barrier();
  if (ranks_.rank() != 0) return advance(ranks_.rank());
  const trace::instant since = trace::clock_now();
  ++reports_;
  for (int other = 1; other < ranks_.size(); ++other) await(other, reports_, spin);
  ranks_.recorded.waited("wait for all ranks", since);
}

} // namespace dcl::serve
