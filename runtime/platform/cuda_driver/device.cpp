#include "runtime/platform/cuda_driver/device.hpp"

#include <fmt/format.h>

#include "runtime/platform/cuda_driver/address_range.hpp"
#include "runtime/platform/cuda_driver/counters.hpp"
#include "runtime/platform/cuda_driver/cuda.hpp"
#include "runtime/platform/cuda_driver/kernels.hpp"
#include "runtime/platform/cuda_driver/memory.hpp"
#include "runtime/platform/cuda_driver/probes.hpp"
#include "runtime/platform/cuda_driver/stream.hpp"
#include "runtime/platform/opencl/node_store.hpp"
#include "runtime/platform/opencl/opencl.hpp"
#include "runtime/platform/opencl/own_kernels.hpp"

namespace dcl::cuda_driver {
namespace {

class gpu final : public backend::device {
public:
  gpu(int ordinal, backend::device_info described, compiler_source compiler)
      : in_(ordinal), info_(std::move(described)), open_compiler_(std::move(compiler)) {
    first_shared_address_ = find_first_shared_address(*this);
  }

  std::unique_ptr<backend::stream> make_stream(backend::stream_options options) override {
    return cuda_driver::make_stream(in_, options);
  }

  backend::memory_ptr allocate(std::size_t bytes, const void* contents) override {
    backend::memory_ptr made = cuda_driver::allocate(in_, bytes);
    if (contents == nullptr) return made;
    // The default stream waits for none of dcl's.
    const driver_api& api = in_.enter();
    check(api.upload(start_of(*made), contents, bytes, nullptr), "copying to the device");
    check(api.synchronize_stream(nullptr), "copying to the device");
    return made;
  }

  backend::memory_ptr wrap_host_memory(std::span<std::byte> lent) override {
    return std::make_unique<memory>(std::bit_cast<device_address>(lent.data()), nullptr);
  }

  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override {
    return in_.allocate_pinned(bytes);
  }

  std::unique_ptr<backend::address_range> reserve_addresses() override {
    const std::lock_guard lock(lock_);
    if (!padding_) padding_ = std::make_shared<page_block>(in_, info_.page_bytes);
    return make_address_range(padding_);
  }

  void build(const source_description& source) override { program_of(source); }

  backend::kernel_ptr load(const backend::kernel_image& image) override {
    if (const auto* own = std::get_if<backend::ptx_kernel>(&image)) {
      return make_kernel(program_of(own->text, own->source_name, true, [&] { return own->text; }),
                         own->entry, info_, first_shared_address_);
    }
    backend::source_kernel wanted =
        std::visit([](const auto& of) { return opencl::as_source(of); }, image);
    if (wanted.wrapped) wanted = opencl::with_wrapper(compiler(), wanted);
    return make_kernel(program_of(wanted.source), wanted.name, info_, first_shared_address_);
  }

  backend::device& compiler() override {
    const std::lock_guard lock(lock_);
    if (!compiler_) compiler_ = open_compiler_();
    return *compiler_;
  }

  std::unique_ptr<backend::graph> make_graph(
      std::span<const backend::held_launch> launches) override {
    return std::make_unique<kernel_graph>(in_, launches);
  }

  backend::shared<backend::memory> share_memory(std::size_t bytes) override {
    return cuda_driver::share_memory(in_, bytes);
  }
  backend::memory_ptr open_memory(const backend::shared_name& name) override {
    return cuda_driver::open_memory(in_, name);
  }
  backend::shared<backend::counter> share_counter() override {
    return cuda_driver::share_counter(in_);
  }
  std::unique_ptr<backend::counter> open_counter(const backend::shared_name& name) override {
    return cuda_driver::open_counter(in_, name);
  }

private:
  program& program_of(const source_description& source) {
    const std::string key = fmt::format("{}\n{}\n{}\n{}", info_.name, info_.driver_version,
                                        source.options, source.text);
    // OpenCL's driver passes this on to the assembler, which then fuses no product with a sum.
    const bool optimises = source.options.find("-cl-opt-disable") == std::string::npos;
    return program_of(key, source.name, optimises, [&] {
      // The sources of `dcl exec` come only once the back end has been chosen.
      if (const std::string obstacle = obstacle_in(source); !obstacle.empty())
        throw run_error(obstacle + ", which needs the OpenCL back end\nRun with --backend opencl.");
      // A run that finds all its kernels stored opens no OpenCL context, which saves a third of a
      // second and some hundred MiB of the GPU's memory.
      return opencl::stored_text(key, "ptx", [&] { return opencl::binary_of(compiler(), source); });
    });
  }

  program& program_of(const std::string& key, const std::string& name, bool optimises,
                      const std::function<std::string()>& ptx) {
    const std::lock_guard lock(lock_);
    if (const auto known = programs_.find(key); known != programs_.end()) return known->second;
    return programs_.try_emplace(key, in_, name, ptx(), optimises).first->second;
  }

  context in_;
  backend::device_info info_;
  compiler_source open_compiler_;
  std::size_t first_shared_address_ = 0;
  std::recursive_mutex lock_;
  std::shared_ptr<backend::device> compiler_;
  std::shared_ptr<const page_block> padding_;
  /// By all that their PTX depends on.
  std::map<std::string, program> programs_;
};

} // namespace

std::shared_ptr<backend::device> open_device(int ordinal, const backend::device_info& described,
                                             compiler_source compiler) {
  return std::make_shared<gpu>(ordinal, described, std::move(compiler));
}

} // namespace dcl::cuda_driver
