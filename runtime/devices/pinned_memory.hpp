// Host memory that a device copies to and from at full speed.
#pragma once

#include "runtime/devices/device.hpp"

namespace dcl {

/// It uses none of the device's queues, so any thread can make it while kernels run.
class pinned_memory {
public:
  pinned_memory(const device& near, std::size_t bytes)
      : device_(near), buffer_(near.allocate(bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)) {
    cl_int code = CL_SUCCESS;
    data_ = static_cast<std::byte*>(own_queue().enqueueMapBuffer(
        buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, nullptr, nullptr, &code));
    check(code, "pinning host memory");
  }
  pinned_memory(const pinned_memory&) = delete;
  pinned_memory& operator=(const pinned_memory&) = delete;
  /// No copy may be under way.
  ~pinned_memory() {
    const cl::CommandQueue queue = own_queue();
    queue.enqueueUnmapMemObject(buffer_, data_);
    queue.finish();
  }

  [[nodiscard]] std::byte* data() const { return data_; }

private:
  [[nodiscard]] cl::CommandQueue own_queue() const { return {device_.context(), device_.handle()}; }

  const device& device_;
  cl::Buffer buffer_;
  std::byte* data_ = nullptr;
};

} // namespace dcl
