// The limits on what one worker may hold, and the ways in which it can leave gaps out.
#pragma once

#include "core/arithmetic.hpp"

namespace dcl::planner {

/// How a device is spared the gaps between the elements that it holds of a buffer.
enum class compaction : std::uint8_t {
  none,
  pages, ///< The span is reserved, and the pages in its gaps are never committed.
  folds  ///< The gaps are closed up, and kernels translate their addresses.
};

enum class storage_choice : std::uint8_t {
  spans,
  automatic,
  compact ///< However little that saves.
};

/// In bytes.
struct memory_limits {
  int64_t one_buffer = 0;
  int64_t all_buffers = 0;
  compaction compacts = compaction::none;
  storage_choice storage = storage_choice::automatic;
  /// If not 0, a device that folds can instead leave out pages of this size.
  int64_t page_bytes = 0;
};

} // namespace dcl::planner
