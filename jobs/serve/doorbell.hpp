// The doorbell, by which the first rank wakes the idle ranks of its node. MPI can only be polled.
#pragma once

#include <chrono>

#include "icd/protocol/shared_memory.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::serve {

class doorbell {
public:
  /// Every rank makes one. It does nothing on other nodes, or where memory cannot be shared.
  explicit doorbell(comm::network& ranks);

  /// For the first rank.
  void ring();
  /// For the others, once for each ring. It spins so long, and then sleeps between polls.
  void await_ring(std::chrono::microseconds spin);
  /// In place of `await_ring`.
  void skip_ring() { ++heard_; }

private:
  comm::network& ranks_;
  std::unique_ptr<protocol::shared_memory> memory_;
  std::uint32_t heard_ = 0;
};

} // namespace dcl::serve
