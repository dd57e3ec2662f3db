#include "runtime/executor/worker.hpp"

#include <fmt/format.h>

#include <bit>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/executor/out_of_device_memory.hpp"

namespace dcl {

void worker::add_buffer(std::size_t element_bytes, int64_t elements) {
  buffers_.emplace_back(hardware, element_bytes, static_cast<int>(buffers_.size()));
  sizing_.add_buffer(element_bytes, elements);
}

void worker::hold(const step& needed) {
  // Everything that is expected is checked before anything is allocated.
  const storage_sizing::demand expected = sizing_.expected();
  if (!expected.fits) {
    out_of_device_memory refusal;
    refusal.buffer = expected.largest;
    refusal.bytes = expected.largest_bytes;
    refusal.total_bytes = expected.total_bytes;
    refusal.device_name = hardware.info().name;
    refusal.limits = sizing_.limits();
    refusal.whole_device_bytes = hardware.info().memory_bytes;
    refusal.is_limited_by_cgroup = hardware.info().is_memory_limited;
    throw out_of_device_memory(refusal);
  }
  const int64_t beside = hardware.memory->bytes - sizing_.held_bytes();
  if (beside > 0) require_room(expected.total_bytes - sizing_.held_bytes());
  // Half of what is left, as the driver needs some, and spans may be given room to grow.
  const int64_t spare =
      (sizing_.limits().all_buffers - beside - expected.total_bytes) / 2 - expected.total_bytes / 4;
  for (const buffer_id buffer : sizing_.widen(needed))
    (*this)[buffer].cover(sizing_.layout_of(buffer), spare);
}

void worker::release(buffer_id buffer) {
  (*this)[buffer].release();
  sizing_.release(buffer);
}

void worker::exchange(buffer_id buffer, device_buffer& other) {
  (*this)[buffer].swap(other);
  sizing_.adopt(buffer, (*this)[buffer].layout());
}

void worker::require_room(int64_t bytes) const {
  const int64_t total = hardware.memory->bytes + bytes;
  if (total <= sizing_.limits().all_buffers) return;
  throw input_error(fmt::format(
      "with the copies that `background` works on, a rank's buffers take {}, and it has {} of the "
      "device {}\nUse more ranks, or set DCL_BACKGROUND=never to run such blocks in order.",
      byte_size(static_cast<double>(total)),
      byte_size(static_cast<double>(sizing_.limits().all_buffers)), hardware.info().name));
}

double worker::fullness() {
  const auto share = [](int64_t bytes, int64_t limit) {
    return static_cast<double>(bytes) / static_cast<double>(limit);
  };
  return std::max(share(sizing_.expected().largest_bytes, sizing_.limits().one_buffer),
                  share(hardware.memory->bytes, sizing_.limits().all_buffers));
}

void worker::write(buffer_id buffer, const region& elements, source& values) {
  const device_buffer& memory = (*this)[buffer];
  const std::span<const std::byte> constant = values.constant();
  constexpr std::size_t longest_pattern = 128;
  if (elements.is_solid() && std::has_single_bit(constant.size()) &&
      constant.size() <= longest_pattern && memory.is_within_memory()) {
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
