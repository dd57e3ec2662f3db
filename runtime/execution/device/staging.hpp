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
