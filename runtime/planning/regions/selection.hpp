// Elements of a buffer, made ready to be moved again and again.
#pragma once

#include <memory>

#include "runtime/planning/regions/blocks.hpp"

namespace dcl::regions {

struct selection {
  selection(const region& elements, std::size_t element_bytes)
      : blocks(blocks_of(elements)), count(elements.count()), element_bytes(element_bytes) {
    for (const block& part : blocks) runs += part.runs;
  }

  [[nodiscard]] std::size_t bytes() const { return count * element_bytes; }
  /// Whether a kernel packs it faster than a copy for each run would move it.
  [[nodiscard]] bool is_scattered() const { return runs > 2 && count / runs < (1 << 18); }

  std::vector<block> blocks;
  int64_t count;
  std::size_t element_bytes;
  int64_t runs = 0;
  /// Whoever moves the elements keeps its own form of the blocks here: a table on the device, or a
  /// datatype of MPI's.
  mutable std::shared_ptr<void> compiled;
};

/// Where a message lies in memory.
struct stretch {
  /// From an address that goes with it.
  std::size_t offset = 0;
  /// Gaps do not count.
  std::size_t bytes = 0;
  /// Null if it has no gaps. Otherwise the address is that of the selection's first element.
  std::shared_ptr<const selection> strides{};
};

} // namespace dcl::regions
