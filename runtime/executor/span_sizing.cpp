#include "runtime/executor/span_sizing.hpp"

#include <algorithm>

#include "runtime/devices/held_layout.hpp"

namespace dcl {

void span_sizing::add_buffer(std::size_t element_bytes, int64_t elements) {
  buffers_.push_back({element_bytes, elements});
}

bool span_sizing::holds(const std::vector<held_span>& needed) const {
  return std::ranges::all_of(needed, [&](const held_span& next) {
    return buffers_[index_of(next.buffer)].held.covers(next.elements);
  });
}

span_sizing::demand span_sizing::expected() const {
  demand all;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const sized_buffer& buffer = buffers_[i];
    const int64_t bytes = bytes_to_hold(hull(buffer.held, buffer.expected), buffer.element_bytes);
    all.total_bytes += bytes;
    if (bytes <= all.largest_bytes) continue;
    all.largest_bytes = bytes;
    all.largest = buffer_id{static_cast<int>(i)};
  }
  all.fits = all.largest_bytes <= limits_.one_buffer && all.total_bytes <= limits_.all_buffers;
  return all;
}

std::vector<held_span> span_sizing::widen(const std::vector<held_span>& needed) {
  std::vector<held_span> grown;
  int64_t spare = limits_.all_buffers - expected().total_bytes;
  for (const held_span& next : needed) {
    sized_buffer& buffer = buffers_[index_of(next.buffer)];
    const span held = buffer.held;
    if (held.covers(next.elements)) continue;
    span wider = hull(held, buffer.expected);
    // A span that keeps on growing gets room ahead of it, so that its data is not copied each time.
    if (++buffer.widenings > 3) {
      const span roomy{
          wider.begin < held.begin ? std::max<int64_t>(wider.begin - wider.size() / 4, 0)
                                   : wider.begin,
          wider.end > held.end ? std::min(wider.end + wider.size() / 4, buffer.elements)
                               : wider.end};
      const int64_t bytes = bytes_to_hold(roomy, buffer.element_bytes);
      const int64_t extra = bytes - bytes_to_hold(wider, buffer.element_bytes);
      if (extra <= spare / 2 && bytes <= limits_.one_buffer) {
        wider = roomy;
        spare -= extra;
      }
    }
    buffer.held = wider;
    grown.push_back({next.buffer, wider});
  }
  int64_t total = 0;
  for (const sized_buffer& buffer : buffers_)
    total += bytes_to_hold(buffer.held, buffer.element_bytes);
  peak_bytes_ = std::max(peak_bytes_, total);
  return grown;
}

void span_sizing::release(buffer_id buffer) {
  sized_buffer& released = buffers_[index_of(buffer)];
  released = {released.element_bytes, released.elements};
}

} // namespace dcl
