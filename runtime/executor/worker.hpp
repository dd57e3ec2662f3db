// One device of this rank, with its parts of the buffers and its kernels.
#pragma once

#include <deque>

#include "runtime/devices/device_kernel.hpp"
#include "runtime/devices/summariser.hpp"
#include "runtime/devices/transit.hpp"
#include "runtime/planner/capacity.hpp"
#include "runtime/regions/source.hpp"

namespace dcl {

class worker {
public:
  /// `place` is its own among the rank's.
  worker(const device_info& described, recorder& recorded, int place)
      : hardware(described, {recorded, place}), recorded_(recorded) {}

  void add_buffer(std::size_t element_bytes, int64_t elements);
  [[nodiscard]] device_buffer& operator[](buffer_id id) { return buffers_[index_of(id)].memory; }

  /// Notes a span that a step still to come will need, so that memory is sized once for them all.
  void expect(const held_span& needed);
  [[nodiscard]] bool holds(const std::vector<held_span>& needed) const;
  /// Throws `out_of_device_memory`.
  void hold(const std::vector<held_span>& needed);
  void release(buffer_id buffer);
  [[nodiscard]] int64_t peak_bytes() const { return peak_bytes_; }

  /// Sets these elements, after every kernel queued so far.
  void write(buffer_id buffer, const region& elements, source& values);

  device hardware;
  std::deque<device_kernel> kernels;
  transit outgoing{hardware};
  transit incoming{hardware};
  /// For files, fills and merging, none of which outlasts a call.
  transit passing{hardware};
  summariser summaries{hardware};

private:
  struct held_buffer {
    held_buffer(device& on, std::size_t element_bytes, int number)
        : memory(on, element_bytes, number) {}
    device_buffer memory;
    int64_t elements = 0;
    span expected;
    int widenings = 0;
  };

  [[nodiscard]] int64_t total_bytes() const;

  recorder& recorded_;
  std::deque<held_buffer> buffers_;
  int64_t peak_bytes_ = 0;
};

} // namespace dcl
