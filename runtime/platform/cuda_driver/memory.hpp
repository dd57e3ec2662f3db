// A GPU's memory: plain allocations, and those that the node's other GPUs can open.
#pragma once

#include <bit>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/cuda_driver/context.hpp"

namespace dcl::cuda_driver {

class memory final : public backend::memory {
public:
  memory(device_address start, std::shared_ptr<const void> owner)
      : start(start), owner(std::move(owner)) {}

  [[nodiscard]] std::byte* address() const override { return std::bit_cast<std::byte*>(start); }

  const device_address start;
  /// Frees it, once the device has ended its commands.
  const std::shared_ptr<const void> owner;
};

inline device_address start_of(const backend::memory& held) {
  return static_cast<const memory&>(held).start;
}

backend::memory_ptr allocate(const context& in, std::size_t bytes);
backend::shared<backend::memory> share_memory(const context& in, std::size_t bytes);
backend::memory_ptr open_memory(const context& in, const backend::shared_name& name);

} // namespace dcl::cuda_driver
