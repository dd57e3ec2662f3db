// Timelines in Chrome's trace format, which Perfetto opens. docs/profiling.md describes the file.
#pragma once

#include <iosfwd>

#include "runtime/platform/trace/recorder.hpp"

namespace dcl::trace {

/// Raised if a key or a lane ever changes its meaning.
constexpr int trace_format_version = 1;

/// Moves a timeline onto another clock, given how far that was ahead when it started and stopped.
void align(rank_timeline& timeline, instant ahead_at_start, instant ahead_at_stop);

struct trace_heading {
  /// The report's, by which the two are known to be of one run.
  double seconds = 0;
  std::size_t most_events = 0;
};

/// The timelines are by rank, and on one clock. Slices of a lane come in order, and either nest or
/// do not overlap.
void write_chrome_trace(std::ostream& file, const trace_heading& heading,
                        std::vector<rank_timeline> ranks);

} // namespace dcl::trace
