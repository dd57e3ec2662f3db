// Zeroed host memory that a CPU device works in.
#pragma once

#include <cstddef>

#include "runtime/planning/planner/held_layout.hpp"

namespace dcl::node {

/// Reserves a span of a buffer's bytes. Pages are committed when they are first written, and so by
/// the core that computes on them.
class host_pages {
public:
  /// The buffer's first byte would lie `stagger` bytes after the start of a page.
  explicit host_pages(int64_t stagger) : stagger_(stagger) {}
  host_pages(const host_pages&) = delete;
  host_pages& operator=(const host_pages&) = delete;
  ~host_pages();

  /// Widens the span, keeps what it holds, and returns the address of its first byte.
  std::byte* cover(span bytes) { return cover(bytes, {bytes}); }
  /// The same, where only the `used` runs will be written. The pages that lie wholly between them
  /// are not committed, and are given back if they were.
  std::byte* cover(span bytes, const planner::byte_runs& used);

private:
  void free_gaps(const planner::byte_runs& kept);
  void move_to(std::byte* fresh, span wanted);

  int64_t stagger_;
  std::byte* mapping_ = nullptr;
  /// In the buffer's bytes, staggered.
  span mapped_;
  planner::byte_runs used_;
};

/// One core alone cannot copy as fast as memory allows.
void copy_on_cores(int64_t cores, std::byte* to, const std::byte* from, std::size_t bytes);

} // namespace dcl::node
