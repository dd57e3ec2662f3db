// A GPU's primary context, which dcl shares with MPI and with a host program's own CUDA calls.
#pragma once

#include <memory>

#include "runtime/platform/cuda_driver/driver.hpp"

namespace dcl::cuda_driver {

/// It lasts as long as the process, so copies of this are plain values.
struct context {
  explicit context(int ordinal) : ordinal(ordinal) {
    check(driver().retain_context(&handle, ordinal), "opening the device");
  }

  /// Makes it the calling thread's, as every call of the driver needs.
  [[nodiscard]] const driver_api& enter() const;

  /// Every context of the process can reach this memory, at the host's own address.
  [[nodiscard]] std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) const {
    void* data = nullptr;
    check(enter().allocate_pinned(&data, bytes, portable_and_mapped), "pinning host memory");
    return {static_cast<std::byte*>(data), [*this](std::byte* pinned) {
              enter().synchronize_context();
              driver().free_pinned(pinned);
            }};
  }

  static constexpr unsigned portable_and_mapped = 3;

  int ordinal;
  context_handle handle = nullptr;
};

} // namespace dcl::cuda_driver
