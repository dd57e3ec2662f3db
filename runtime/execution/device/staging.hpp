// Memory through which packed elements pass between a device and the host. It only grows.
#pragma once

#include "runtime/execution/device/device_context.hpp"

namespace dcl::device {

/// It is pinned for a device that copies.
class host_staging {
public:
  /// If it has to grow, it waits for the device, and loses its contents.
  void reserve(device_context& near, std::size_t bytes) {
    if (bytes > capacity_) grow(near, bytes);
  }
  [[nodiscard]] std::byte* data() const { return data_.get(); }

private:
  void grow(device_context& near, std::size_t bytes);

  std::size_t capacity_ = 0;
  std::shared_ptr<std::byte> data_;
};

/// Host memory that kernels write small results to, on a device that `reaches_pinned_memory`. Such
/// a kernel joins the graph of those before it, and the wait is half that for a copy.
class pinned_results {
public:
  static constexpr std::size_t bytes = 1 << 16;

  backend::memory& on(device_context& near);
  /// Waits for the kernels so far.
  const std::byte* awaited(device_context& near) const;

private:
  std::shared_ptr<std::byte> data_;
  backend::memory_ptr on_device_;
};

class device_staging {
public:
  /// If it has to grow, it loses its contents.
  void reserve(const device_context& on, std::size_t bytes);
  [[nodiscard]] backend::memory& memory() const { return *memory_; }

private:
  std::size_t capacity_ = 0;
  backend::memory_ptr memory_;
};

} // namespace dcl::device
