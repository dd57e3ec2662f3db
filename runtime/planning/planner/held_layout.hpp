// Where the elements that a worker holds of a buffer lie in its device's memory.
#pragma once

#include <optional>
#include <span>

#include "core/folded_kernels.hpp"
#include "runtime/planning/planner/memory_limits.hpp"
#include "runtime/planning/regions/region.hpp"

namespace dcl::planner {

/// Spans of a buffer's bytes, ascending and apart.
using byte_runs = std::vector<span>;

/// Runs that cover the elements. Gaps that are too short for a device to skip are left in, and so
/// are those of a region with very many, so the time taken is bounded.
byte_runs runs_over(const regions::region& elements, std::size_t element_bytes, compaction how);
byte_runs united(const byte_runs& a, const byte_runs& b, compaction how);
byte_runs common_runs(const byte_runs& a, const byte_runs& b);
int64_t bytes_in(const byte_runs& runs);
bool covers(const byte_runs& outer, const byte_runs& inner);
inline span bounds_of(const byte_runs& runs) {
  return runs.empty() ? span{} : span{runs.front().begin, runs.back().end};
}

/// Whether leaving out this much of a span is worth a fold, or a slower cut.
bool saves_much(int64_t bytes, int64_t of_span, const memory_limits& limits);
/// Whether it is worth the device's cheapest way. Leaving pages out costs next to nothing.
bool is_worth_saving(int64_t bytes, int64_t of_span, const memory_limits& limits);
/// The same, for all the gaps.
bool has_gaps_to_save(const byte_runs& runs, const memory_limits& limits);

/// In host memory, buffers start at different places in a page, so that equal indices into them do
/// not fall into one cache set.
inline int64_t stagger_of(std::size_t buffer) {
  return static_cast<int64_t>(buffer % 16) * (4096 + 640);
}

struct held_layout {
  /// More than one only if the layout is compact.
  byte_runs runs;
  /// The bytes of the whole buffer that lie before the memory. Elements keep the alignment that
  /// they would have in the whole buffer, for vector loads and for coalescing.
  int64_t shift = 0;
  /// The memory's addresses, and how many of them are backed.
  int64_t reserved_bytes = 0;
  int64_t bytes = 0;
  std::optional<fold> folded{};

  /// Of a byte in one of the runs. The rest of that run follows it.
  [[nodiscard]] int64_t stored_offset_of(int64_t byte) const {
    return folded ? folded->stored_offset_of(byte - shift) : byte - shift;
  }
  /// The runs settle the fold.
  friend bool operator==(const held_layout& a, const held_layout& b) {
    return a.runs == b.runs && a.shift == b.shift && a.bytes == b.bytes &&
           a.reserved_bytes == b.reserved_bytes;
  }
};

/// The whole pages that the runs lie in.
byte_runs pages_under(std::span<const span> runs, int64_t page);

held_layout span_layout(span bytes);
/// These take two runs or more. The first is for the host's pages.
held_layout paged_layout(byte_runs runs, int64_t stagger);
held_layout mapped_layout(byte_runs runs, int64_t page);
/// Empty if the runs lie in no evenly spaced bands.
std::optional<held_layout> folded_layout(const byte_runs& runs);

} // namespace dcl::planner
