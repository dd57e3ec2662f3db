// The packer, which moves selected elements between a device's buffers and packed memory, and
// merges them on the way.
#pragma once

#include "runtime/execution/device/breach_watch.hpp"
#include "runtime/execution/device/device_buffer.hpp"

namespace dcl::device {

class packer {
public:
  packer(device_context& on, breach_watch& breaches) : device_(on), breaches_(breaches) {}

  /// These two queue kernels on the compute stream. `before` is an offset in the same memory, for a
  /// merge of changes. That needs `conflict` too, for two parts' stores that differ.
  void pack(const device_buffer& from, const regions::selection& elements, memory_place to);
  void unpack(memory_place from, const regions::selection& elements, const device_buffer& to,
              planner::merge_rule merge = {}, std::size_t before = 0,
              const breach_watch::wording& conflict = {});

  /// As `unpack` with no merge, on the copy stream.
  void unpack_beside(memory_place from, const regions::selection& elements,
                     const device_buffer& to);

  /// These two work at once, on a buffer in host memory. No kernel may be using the elements.
  void pack(const device_buffer& from, const regions::selection& elements, std::byte* to);
  void unpack(const std::byte* from, const regions::selection& elements, const device_buffer& to,
              planner::merge_rule merge = {}, const std::byte* before = nullptr,
              const breach_watch::wording& conflict = {});

private:
  /// `given` has the offsets and the words.
  void launch(backend::packing_kernel image, const device_buffer& buffer,
              const regions::selection& elements, backend::memory& packed,
              backend::packing_arguments given, stream_id on = stream_id::compute);
  void move(backend::packing_kernel::action does, const device_buffer& buffer,
            const regions::selection& elements, memory_place packed, stream_id on);
  void reduce(memory_place from, const regions::selection& elements, const device_buffer& into,
              planner::merge_rule merge);
  const backend::memory& table_of(const regions::selection& elements);

  device_context& device_;
  breach_watch& breaches_;
  std::map<backend::packing_kernel, backend::kernel_ptr> kernels_;
};

} // namespace dcl::device
