// One worker's part of a buffer: the span from its first touched element to its last.
#pragma once

#include <optional>
#include <span>

#include "runtime/devices/device.hpp"
#include "runtime/devices/held_layout.hpp"
#include "runtime/devices/host_pages.hpp"
#include "runtime/regions/blocks.hpp"

namespace dcl {

/// Everything else reaches memory through `offset_of` and `in_host_memory`, and so does not depend
/// on this layout.
class device_buffer {
public:
  device_buffer(device& owner, std::size_t element_bytes, int number);

  [[nodiscard]] span held() const { return held_; }
  [[nodiscard]] int64_t bytes() const { return bytes_to_hold(held_, element_bytes_); }
  [[nodiscard]] std::size_t element_bytes() const { return element_bytes_; }

  /// Widens the span. New elements are zero. It waits for the device. The old and the new memory
  /// are held at once, for a moment, only if there are `spare_bytes` for that.
  void cover(span elements, int64_t spare_bytes = 0);
  void release();

  /// Never null, so that it can be passed for a pointer that a part does not touch.
  [[nodiscard]] const cl::Buffer& memory() const { return memory_; }
  /// Changes whenever `memory` does, and is never the same for two buffers.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  /// The bytes of the whole buffer that lie before `memory`.
  [[nodiscard]] int64_t shift() const { return shift_; }
  [[nodiscard]] std::size_t offset_of(int64_t element) const {
    return element * element_bytes_ - shift_;
  }
  /// If the host can work on the memory in place, while no kernel touches the same elements.
  [[nodiscard]] const std::optional<host_view>& in_host_memory() const { return view_; }

private:
  void adopt(cl::Buffer memory);

  device& device_;
  std::size_t element_bytes_;
  int number_;
  span held_;
  int64_t shift_ = 0;
  std::uint64_t generation_ = 0;
  std::optional<host_pages> pages_;
  std::optional<host_view> view_;
  cl::Buffer memory_;
};

} // namespace dcl
