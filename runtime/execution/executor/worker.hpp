// One device of this rank, with its parts of the buffers and its kernels.
#pragma once

#include <deque>

#include "runtime/execution/device/host_access.hpp"
#include "runtime/execution/device/reducer.hpp"
#include "runtime/execution/executor/launch_runner.hpp"
#include "runtime/execution/kernels/specialiser.hpp"
#include "runtime/planning/planner/storage_sizing.hpp"

namespace dcl::executor {

class worker {
public:
  worker(const backend::device_info& described, planner::memory_limits limits,
         trace::recorder& recorded, int local_id)
      : local_id(local_id),
        device(described, {recorded, local_id}),
        host(device, packs, recorded),
        sizing_(limits, local_id) {}
  /// A second one on the same device.
  worker(const worker& other, trace::recorder& recorded, int local_id)
      : local_id(local_id),
        device(other.device, {recorded, local_id}),
        host(device, packs, recorded),
        sizing_(other.sizing_.limits(), local_id) {}

  void add_buffer(const type& element, int64_t elements);
  [[nodiscard]] device::device_buffer& operator[](buffer_id id) { return buffers_[index_of(id)]; }

  void expect(const planner::step& coming) { sizing_.expect(coming); }
  [[nodiscard]] bool holds(const planner::step& needed) { return sizing_.holds(needed); }
  /// Throws `out_of_device_memory`.
  void hold(const planner::step& needed);
  [[nodiscard]] bool may_shed(const planner::step& current) const {
    return sizing_.may_shed(current);
  }
  /// `before_moving` is called only if any memory changes.
  void shed(std::span<const planner::step* const> coming,
            const std::function<void()>& before_moving);
  void release(buffer_id buffer);
  /// Exchanges memory with a part of the same buffer that no kernel is using.
  void exchange(buffer_id buffer, device::device_buffer& other);
  /// Throws input_error unless the device has room for so much more, for the background's sake.
  void require_room(int64_t bytes) const;
  /// How much of its limits it has used, of the tighter one.
  [[nodiscard]] double fullness();
  [[nodiscard]] int64_t peak_bytes() const { return device.memory->peak_bytes; }

  [[nodiscard]] const planner::storage_sizing::peak_figures& peak() const { return sizing_.peak(); }

  /// Among the rank's workers.
  const std::size_t local_id;
  device::device_context device;
  std::deque<kernels::kernel_set> kernels;
  /// By general form.
  std::map<const kernels::device_kernel*, kernels::specialiser> specialisers;
  device::breach_watch breaches{device};
  device::packer packs{device, breaches};
  device::host_access host;
  device::reducer reduces{device};

private:
  /// What the device can spare for a moment, for a buffer's old memory beside its new.
  [[nodiscard]] int64_t spare_bytes(int64_t held_bytes, int64_t expected_bytes) const;

  planner::storage_sizing sizing_;
  std::deque<device::device_buffer> buffers_;
};

/// Comes before the host waits, so that no device is left idle with launches held back for it.
inline void release_held(const worker_list& workers) {
  for (const auto& on : workers) on->device.release_held();
}

inline void finish_all(const worker_list& workers) {
  release_held(workers);
  for (const auto& on : workers) on->device.finish();
}

} // namespace dcl::executor
