// OpenCL's buffers, events, kernels and queues behind the back-end interface.
#pragma once

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/node/kernel_stacks.hpp"
#include "runtime/platform/opencl/bindings.hpp"

namespace dcl::opencl {

class memory final : public backend::memory {
public:
  explicit memory(cl::Buffer held) : buffer(std::move(held)) {}

  const cl::Buffer buffer;
};

class kernel final : public backend::kernel {
public:
  kernel(cl::Kernel held, const cl::Device& on);

  [[nodiscard]] const properties& about() const override { return about_; }
  void set_value(std::size_t argument, std::span<const std::byte> value) override;
  void set_memory(std::size_t argument, const backend::memory* passed) override;
  void set_local_bytes(std::size_t argument, std::size_t bytes) override;

  const cl::Kernel built;

private:
  properties about_;
};

class stream final : public backend::stream {
public:
  stream(const cl::Context& context, const cl::Device& on, bool is_timed);

  using backend::stream::launch;
  void launch(backend::kernel& launched, const backend::grid& over,
              backend::event_ptr* ended) override;
  void fill(backend::memory& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override;
  void copy(backend::memory& to, std::size_t to_offset, const backend::memory& from,
            std::size_t from_offset, std::size_t bytes) override;
  void upload(backend::memory& to, std::size_t offset, std::span<const std::byte> from,
              backend::event_ptr* ended) override;
  void download(std::span<std::byte> to, const backend::memory& from, std::size_t offset,
                backend::event_ptr* ended) override;
  backend::event_ptr record() override;
  void wait_for(const backend::event& other) override;
  void flush() override;
  void synchronize() override;

private:
  cl::CommandQueue queue_;
  /// Only for a queue that runs kernels in the calling thread.
  std::optional<node::kernel_stack> stack_;
};

} // namespace dcl::opencl
