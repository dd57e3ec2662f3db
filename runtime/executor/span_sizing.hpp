// Decides how much of each buffer one worker holds. It touches no device, so a forecast sizes
// memory exactly as a run does.
#pragma once

#include "runtime/planner/memory_limits.hpp"
#include "runtime/planner/step.hpp"

namespace dcl {

class span_sizing {
public:
  /// What it takes to hold all that is expected.
  struct demand {
    buffer_id largest{};
    int64_t largest_bytes = 0;
    int64_t total_bytes = 0;
    bool fits = true;
  };

  explicit span_sizing(memory_limits limits) : limits_(limits) {}

  void add_buffer(std::size_t element_bytes, int64_t elements);
  /// Notes a span that a step still to come will need, so that memory is sized once for them all.
  void expect(const held_span& needed) {
    span& expected = buffers_[index_of(needed.buffer)].expected;
    expected = hull(expected, needed.elements);
  }
  [[nodiscard]] bool holds(const std::vector<held_span>& needed) const;
  [[nodiscard]] demand expected() const;
  /// Returns the spans that have grown.
  std::vector<held_span> widen(const std::vector<held_span>& needed);
  void release(buffer_id buffer);

  [[nodiscard]] memory_limits limits() const { return limits_; }
  [[nodiscard]] int64_t peak_bytes() const { return peak_bytes_; }

private:
  struct sized_buffer {
    std::size_t element_bytes = 0;
    int64_t elements = 0;
    span held{};
    span expected{};
    int widenings = 0;
  };

  memory_limits limits_;
  std::vector<sized_buffer> buffers_;
  int64_t peak_bytes_ = 0;
};

} // namespace dcl
