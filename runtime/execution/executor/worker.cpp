#include "runtime/execution/executor/worker.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/execution/executor/out_of_device_memory.hpp"

namespace dcl::executor {

void worker::add_buffer(const type& element, int64_t elements) {
  buffers_.emplace_back(device, element, static_cast<int>(buffers_.size()));
  sizing_.add_buffer(element.bytes, elements);
}

void worker::hold(const planner::step& needed) {
  // Everything that is expected is checked before anything is allocated.
  const planner::storage_sizing::demand expected = sizing_.expected();
  if (!expected.fits) {
    out_of_device_memory refusal;
    refusal.buffer = expected.largest;
    refusal.bytes = expected.largest_bytes;
    refusal.total_bytes = expected.total_bytes;
    refusal.device_name = device.info().name;
    refusal.limits = sizing_.limits();
    refusal.whole_device_bytes = device.info().memory_bytes;
    refusal.is_limited_by_cgroup = device.info().is_memory_limited;
    throw out_of_device_memory(refusal);
  }
  const int64_t held = sizing_.held_bytes();
  if (device.memory->bytes > held) require_room(expected.total_bytes - held);
  const int64_t spare = spare_bytes(held, expected.total_bytes);
  for (const buffer_id buffer : sizing_.widen(needed))
    (*this)[buffer].cover(sizing_.layout_of(buffer), spare);
}

/// It is half of what is left, as the driver needs some, and spans may be given room to grow.
int64_t worker::spare_bytes(int64_t held_bytes, int64_t expected_bytes) const {
  const int64_t beside = device.memory->bytes - held_bytes;
  return (sizing_.limits().all_buffers - beside - expected_bytes) / 2 - expected_bytes / 4;
}

void worker::shed(std::span<const planner::step* const> coming,
                  const std::function<void()>& before_moving) {
  const int64_t held = sizing_.held_bytes();
  const std::vector<buffer_id> changed = sizing_.shed(coming);
  if (changed.empty()) return;
  before_moving();
  const int64_t spare = spare_bytes(held, held);
  for (const buffer_id buffer : changed) (*this)[buffer].cover(sizing_.layout_of(buffer), spare);
}

void worker::release(buffer_id buffer) {
  (*this)[buffer].release();
  sizing_.release(buffer);
}

void worker::exchange(buffer_id buffer, device::device_buffer& other) {
  (*this)[buffer].swap(other);
  sizing_.adopt(buffer, (*this)[buffer].layout());
}

void worker::require_room(int64_t bytes) const {
  const int64_t total = device.memory->bytes + bytes;
  if (total <= sizing_.limits().all_buffers) return;
  throw input_error(fmt::format(
      "with the copies that `background` works on, a rank's buffers take {}, and it has {} of the "
      "device {}\nUse more ranks, or set DCL_BACKGROUND=never to run such blocks in order.",
      byte_size(static_cast<double>(total)),
      byte_size(static_cast<double>(sizing_.limits().all_buffers)), device.info().name));
}

double worker::fullness() {
  const auto share = [](int64_t bytes, int64_t limit) {
    return static_cast<double>(bytes) / static_cast<double>(limit);
  };
  return std::max(share(sizing_.expected().largest_bytes, sizing_.limits().one_buffer),
                  share(device.memory->bytes, sizing_.limits().all_buffers));
}

} // namespace dcl::executor
