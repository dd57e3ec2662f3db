// The shared memory that gives every rank what the host program has written. A rank reads its share
// when a launch has been cut, and so without asking another: each node gets one copy, which its
// ranks share.
#pragma once

#include "icd/protocol/shared_memory.hpp"
#include "runtime/platform/network/network.hpp"

namespace dcl {

/// Every rank makes the same calls, with no transfer under way.
class node_copies {
public:
  explicit node_copies(network& ranks);

  [[nodiscard]] bool is_on_first_node() const { return is_on_first_node_; }

  /// Empty on every rank if one cannot open it. Otherwise null on the other nodes.
  std::optional<std::shared_ptr<shared_memory>> open(const shared_memory::address& offered);
  /// Null on every rank if one cannot open it.
  std::shared_ptr<shared_memory> spread(const shared_memory::address& offered);

private:
  void pass_along(const shared_memory& values, int64_t bytes);

  network& ranks_;
  bool is_on_first_node_ = false;
  /// Each node's first rank, in order.
  std::vector<int> leaders_;
};

} // namespace dcl
