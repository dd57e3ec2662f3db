#include "runtime/executor/worker.hpp"

#include <algorithm>
#include <bit>

#include "runtime/executor/out_of_device_memory.hpp"

namespace dcl {

void worker::add_buffer(std::size_t element_bytes, int64_t elements) {
  buffers_.emplace_back(hardware, element_bytes, static_cast<int>(buffers_.size())).elements =
      elements;
}

void worker::expect(const held_span& needed) {
  span& expected = buffers_[index_of(needed.buffer)].expected;
  expected = hull(expected, needed.elements);
}

bool worker::holds(const std::vector<held_span>& needed) const {
  return std::ranges::all_of(needed, [&](const held_span& next) {
    return buffers_[index_of(next.buffer)].memory.held().covers(next.elements);
  });
}

int64_t worker::total_bytes() const {
  int64_t total = 0;
  for (const held_buffer& buffer : buffers_) total += buffer.memory.bytes();
  return total;
}

void worker::hold(const std::vector<held_span>& needed) {
  const memory_limits limits{hardware.info().largest_allocation,
                             hardware.info().memory_bytes / hardware.info().sharers};
  // Everything that is expected is checked before anything is allocated.
  out_of_device_memory refusal;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const device_buffer& memory = buffers_[i].memory;
    const int64_t bytes = memory.bytes_for(hull(memory.held(), buffers_[i].expected));
    refusal.total_bytes += bytes;
    if (bytes <= refusal.bytes) continue;
    refusal.bytes = bytes;
    refusal.buffer = buffer_id{static_cast<int>(i)};
  }
  if (refusal.bytes > limits.one_buffer || refusal.total_bytes > limits.all_buffers) {
    refusal.device_name = hardware.info().name;
    refusal.limits = limits;
    refusal.whole_device_bytes = hardware.info().memory_bytes;
    throw out_of_device_memory(refusal);
  }

  int64_t spare = limits.all_buffers - refusal.total_bytes;
  for (const held_span& next : needed) {
    held_buffer& buffer = buffers_[index_of(next.buffer)];
    const span held = buffer.memory.held();
    if (held.covers(next.elements)) continue;
    span wider = hull(held, buffer.expected);
    // A span that keeps on growing gets room ahead of it, so that its data is not copied each time.
    if (++buffer.widenings > 3) {
      const span roomy{
          wider.begin < held.begin ? std::max<int64_t>(wider.begin - wider.size() / 4, 0)
                                   : wider.begin,
          wider.end > held.end ? std::min(wider.end + wider.size() / 4, buffer.elements)
                               : wider.end};
      const int64_t extra = buffer.memory.bytes_for(roomy) - buffer.memory.bytes_for(wider);
      if (extra <= spare / 2 && buffer.memory.bytes_for(roomy) <= limits.one_buffer) {
        wider = roomy;
        spare -= extra;
      }
    }
    buffer.memory.cover(wider);
  }
  peak_bytes_ = std::max(peak_bytes_, total_bytes());
}

void worker::release(buffer_id buffer) {
  held_buffer& released = buffers_[index_of(buffer)];
  released.memory.release();
  released.expected = {};
  released.widenings = 0;
}

void worker::write(buffer_id buffer, const region& elements, source& values) {
  const device_buffer& memory = (*this)[buffer];
  const std::span<const std::byte> constant = values.constant();
  constexpr std::size_t longest_pattern = 128;
  if (elements.is_solid() && std::has_single_bit(constant.size()) &&
      constant.size() <= longest_pattern) {
    return check(clEnqueueFillBuffer(hardware.queue()(), memory.memory()(), constant.data(),
                                     constant.size(), memory.offset_of(elements.bounds().begin),
                                     elements.count() * constant.size(), 0, nullptr, nullptr),
                 "filling a buffer");
  }
  const auto produce = [&](const region& portion, std::byte* to) {
    const instant since = clock_now();
    values.produce(portion, to);
    recorded_.did_io("load or fill", since, portion.count() * memory.element_bytes());
  };
  for_each_portion(elements, portion_of(memory.element_bytes()), [&](const region& portion) {
    if (const auto& view = memory.in_host_memory(); view && portion.is_solid()) {
      hardware.finish();
      return produce(portion, view->at(portion.bounds().begin));
    }
    passing.reserve(portion.count() * memory.element_bytes());
    produce(portion, passing.data());
    selection written(portion);
    passing.write(memory, written);
  });
  values.rest();
}

} // namespace dcl
