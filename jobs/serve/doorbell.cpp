#include "jobs/serve/doorbell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <atomic>
#include <climits>
#include <thread>

#include "core/archive.hpp"

namespace dcl::serve {
namespace {

struct bell {
  /// It wraps round.
  std::atomic<std::uint32_t> rings;
  std::atomic<std::uint32_t> sleepers;
};

bell& bell_in(const protocol::shared_memory& memory) {
  return *reinterpret_cast<bell*>(memory.data());
}

} // namespace

doorbell::doorbell(comm::network& ranks) : ranks_(ranks) {
  if (ranks.rank() == 0) memory_ = std::make_unique<protocol::shared_memory>(sizeof(bell));
  const std::string offered = ranks.broadcast(memory_ ? saved(memory_->offer()) : "");
  if (ranks.first_on_node() == 0 && !memory_) {
    const auto address = restored<protocol::shared_memory::address>(offered);
    memory_ = protocol::shared_memory::open(address);
  }
}

void doorbell::ring() {
  bell& shared = bell_in(*memory_);
  ++shared.rings;
  if (shared.sleepers > 0) syscall(SYS_futex, &shared.rings, FUTEX_WAKE, INT_MAX);
}

void doorbell::await_ring(std::chrono::microseconds spin) {
  const std::uint32_t before = heard_++;
  if (!memory_) return;
  bell& shared = bell_in(*memory_);
  const auto until = std::chrono::steady_clock::now() + spin;
  while (shared.rings == before && std::chrono::steady_clock::now() < until)
    std::this_thread::yield();
  constexpr timespec between_polls{0, 2'000'000};
  while (shared.rings == before) {
    ++shared.sleepers;
    syscall(SYS_futex, &shared.rings, FUTEX_WAIT, before, &between_polls);
    --shared.sleepers;
    if (shared.rings == before) ranks_.poll();
  }
}

} // namespace dcl::serve
