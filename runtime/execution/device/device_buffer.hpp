// One worker's part of a buffer, in the memory of its device.
#pragma once

#include <optional>
#include <span>

#include "runtime/execution/device/device_context.hpp"
#include "runtime/planning/regions/blocks.hpp"
#include "runtime/platform/node/host_pages.hpp"

namespace dcl::device {

/// The host reaches memory through `offset_of` and `in_host_memory`, a run of held elements at a
/// time, and so does not depend on the layout.
class device_buffer {
public:
  device_buffer(device_context& owner, type element, int number);

  [[nodiscard]] const type& element() const { return element_; }
  [[nodiscard]] std::size_t element_bytes() const { return element_.bytes; }

  /// Changes the layout. Elements that both hold keep their values, and those that have never been
  /// held are zero. It waits for the device. The old and the new memory are held at once, for a
  /// moment, only if there are `spare_bytes` for that.
  void cover(const planner::held_layout& wanted, int64_t spare_bytes = 0);
  void release();
  /// Takes the values of another part of the same buffer, after the kernels queued so far. Its
  /// other elements keep theirs, or become zero.
  void copy_from(const device_buffer& origin);
  /// With a part of the same buffer in the same memory.
  void swap(device_buffer& other) noexcept;
  [[nodiscard]] const planner::held_layout& layout() const { return layout_; }

  /// It is always there, so that it can be passed for a pointer that a part does not touch.
  [[nodiscard]] backend::memory& memory() const { return *memory_; }
  /// Changes whenever `memory` does, and is never the same for two buffers.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  /// The bytes of the whole buffer that lie before `memory`.
  [[nodiscard]] int64_t shift() const { return layout_.shift; }
  /// If there is one, kernels must translate their addresses.
  [[nodiscard]] const std::optional<fold>& folded() const { return layout_.folded; }
  [[nodiscard]] std::size_t offset_of(int64_t element) const {
    return layout_.stored_offset_of(element * static_cast<int64_t>(element_.bytes));
  }
  /// If not, only kernels and the host can reach all of it, and the driver's own commands cannot.
  [[nodiscard]] bool is_within_memory() const {
    return addresses_ || layout_.reserved_bytes <= device_.info().largest_allocation;
  }
  /// If the host can work on the memory in place, while no kernel touches the same elements.
  [[nodiscard]] const std::optional<regions::host_view>& in_host_memory() const { return view_; }

private:
  void adopt(backend::memory_ptr memory);
  void set_layout(const planner::held_layout& layout);
  void cover_in_host_memory(const planner::held_layout& wanted);
  [[nodiscard]] bool is_mapped(const planner::held_layout& layout) const;
  [[nodiscard]] planner::byte_runs stored_runs() const;
  void map(const planner::held_layout& wanted);
  void allocate_on_device(const planner::held_layout& wanted);
  void move_on_device(const planner::held_layout& wanted);
  void move_through_host(const planner::held_layout& wanted);

  device_context& device_;
  type element_;
  int number_;
  planner::held_layout layout_;
  std::uint64_t generation_ = 0;
  /// At most one of these two is there.
  std::unique_ptr<node::host_pages> pages_;
  std::unique_ptr<backend::address_range> addresses_;
  std::optional<regions::host_view> view_;
  backend::memory_ptr memory_;
};

} // namespace dcl::device
