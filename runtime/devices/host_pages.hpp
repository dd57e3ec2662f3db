// Zeroed host memory that a CPU device works in.
#pragma once

#include <cstddef>

#include "runtime/regions/region.hpp"

namespace dcl {

/// Holds a span of a buffer's bytes. Pages are committed when they are first touched, and so by the
/// core that computes on them.
class host_pages {
public:
  /// Buffers with different `stagger` start at different places in a page, so that equal indices
  /// into them do not fall into one cache set.
  explicit host_pages(int stagger) : stagger_(stagger * stagger_step) {}
  host_pages(const host_pages&) = delete;
  host_pages& operator=(const host_pages&) = delete;
  ~host_pages();

  /// Widens the span, keeps what it holds, and returns the address of its first byte.
  std::byte* cover(span bytes);

private:
  static constexpr int64_t stagger_step = 4096 + 640;

  int64_t stagger_;
  std::byte* mapping_ = nullptr;
  /// In the buffer's bytes, staggered.
  span mapped_;
};

/// One core alone cannot copy as fast as memory allows.
void copy_on_cores(int64_t cores, std::byte* to, const std::byte* from, std::size_t bytes);

} // namespace dcl
