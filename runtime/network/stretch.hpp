// Where a message lies in memory.
#pragma once

#include <memory>
#include <vector>

#include "runtime/regions/blocks.hpp"

namespace dcl {

/// Runs of bytes that MPI reads or writes where they lie. It must not outlive the network.
class stride_pattern;

/// Counted from the first block's first element.
std::shared_ptr<const stride_pattern> pattern_of(const std::vector<block>& blocks,
                                                 std::size_t element_bytes);

struct stretch {
  /// From an address that goes with it.
  std::size_t offset = 0;
  /// Gaps do not count.
  std::size_t bytes = 0;
  /// Null if it has no gaps.
  std::shared_ptr<const stride_pattern> strides{};
};

} // namespace dcl
