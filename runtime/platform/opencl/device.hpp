// An OpenCL context on one device, with the programs that have been built for it.
#pragma once

#include <map>
#include <mutex>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/opencl/bindings.hpp"

namespace dcl::opencl {

class device final : public backend::device {
public:
  device(cl::Device opened, backend::device_info described);

  std::unique_ptr<backend::stream> make_stream(backend::stream_options options) override;
  [[nodiscard]] bool can_run_inline() const override { return inline_twin_() != nullptr; }
  [[nodiscard]] int separate_units() const override { return static_cast<int>(units_.size()); }
  backend::memory_ptr allocate(std::size_t bytes, const void* contents) override;
  backend::memory_ptr wrap_host_memory(std::span<std::byte> lent) override;
  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override;
  void build(const source_description& source) override { program_of(source); }
  backend::kernel_ptr load(const backend::kernel_image& image) override;

  /// The OpenCL C that is built for an image, with its wrapper if it has one.
  backend::source_kernel final_text_of(const backend::kernel_image& image);
  cl::Program program_of(const source_description& source);

  const cl::Device whole;

private:
  [[nodiscard]] cl::Buffer make_buffer(std::size_t bytes, cl_mem_flags flags, void* host) const;
  cl::Kernel kernel_of(const source_description& source, const std::string& name);

  backend::device_info info_;
  cl::Device inline_twin_;
  /// PoCL's context and queues do not keep them alive.
  std::vector<cl::Device> units_;
  cl::Context context_;
  std::mutex building_;
  /// By options and text.
  std::map<std::string, cl::Program> programs_;
};

} // namespace dcl::opencl
