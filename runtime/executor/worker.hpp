// One device of this rank, with its parts of the buffers and its kernels.
#pragma once

#include <deque>

#include "runtime/devices/kernel_set.hpp"
#include "runtime/devices/summariser.hpp"
#include "runtime/devices/transit.hpp"
#include "runtime/executor/specialiser.hpp"
#include "runtime/planner/storage_sizing.hpp"
#include "runtime/regions/source.hpp"

namespace dcl {

class worker {
public:
  /// `place` is its own among the rank's.
  worker(const device_info& described, memory_limits limits, recorder& recorded, int place)
      : hardware(described, {recorded, place}), recorded_(recorded), sizing_(limits, place) {}
  /// A second one on the same device.
  worker(const worker& other, recorder& recorded, int place)
      : hardware(other.hardware, {recorded, place}),
        recorded_(recorded),
        sizing_(other.sizing_.limits(), place) {}

  void add_buffer(std::size_t element_bytes, int64_t elements);
  [[nodiscard]] device_buffer& operator[](buffer_id id) { return buffers_[index_of(id)]; }

  void expect(const step& coming) { sizing_.expect(coming); }
  [[nodiscard]] bool holds(const step& needed) { return sizing_.holds(needed); }
  /// Throws `out_of_device_memory`.
  void hold(const step& needed);
  void release(buffer_id buffer);
  /// Exchanges memory with a part of the same buffer that no kernel is using.
  void exchange(buffer_id buffer, device_buffer& other);
  /// Throws input_error unless the device has room for so much more, for the background's sake.
  void require_room(int64_t bytes) const;
  /// How much of its limits it has used, of the tighter one.
  [[nodiscard]] double fullness();
  [[nodiscard]] int64_t peak_bytes() const { return hardware.memory->peak_bytes; }

  /// Sets these elements, after every kernel queued so far.
  void write(buffer_id buffer, const region& elements, source& values);

  device hardware;
  std::deque<kernel_set> kernels;
  /// By general form.
  std::map<const device_kernel*, specialiser> specialisers;
  transit outgoing{hardware};
  transit incoming{hardware};
  /// For files, fills and merging, none of which outlasts a call.
  transit passing{hardware};
  summariser summaries{hardware};

private:
  recorder& recorded_;
  storage_sizing sizing_;
  std::deque<device_buffer> buffers_;
};

using worker_list = std::vector<std::unique_ptr<worker>>;

} // namespace dcl
