#include "runtime/platform/opencl/device.hpp"

#include <fmt/format.h>

#include "runtime/platform/opencl/build_turn.hpp"
#include "runtime/platform/opencl/objects.hpp"
#include "runtime/platform/opencl/opencl.hpp"
#include "runtime/platform/opencl/own_kernels.hpp"
#include "runtime/platform/opencl/pocl.hpp"
#include "runtime/platform/opencl/rocm.hpp"
#include "runtime/platform/opencl/wrapped_kernel.hpp"

namespace dcl::opencl {
namespace {

/// None unless they are wanted, and the device can be divided.
std::vector<cl::Device> units_of(const backend::device_info& info, cl::Device whole) {
  constexpr int most_units = 256;
  std::vector<cl::Device> units;
  if (!info.shows_units || !info.can.uses_host_cores || info.compute_units == 1 ||
      info.compute_units > most_units)
    return units;
  const std::array<cl_device_partition_property, 3> one_each{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  if (whole.createSubDevices(one_each.data(), &units) != CL_SUCCESS) units.clear();
  return units;
}

} // namespace

device::device(cl::Device opened, backend::device_info described)
    : whole(std::move(opened)),
      info_(std::move(described)),
      inline_twin_(info_.can.host_addressable ? inline_twin_of(whole) : cl::Device()),
      units_(units_of(info_, whole)) {
  std::vector<cl::Device> members{whole};
  if (inline_twin_() != nullptr) members.push_back(inline_twin_);
  members.insert(members.end(), units_.begin(), units_.end());
  cl_int code = CL_SUCCESS;
  context_ = cl::Context(members, nullptr, nullptr, nullptr, &code);
  check(code, "opening the device");
}

std::unique_ptr<backend::stream> device::make_stream(backend::stream_options options) {
  const cl::Device& on = options.is_inline   ? inline_twin_
                         : options.unit >= 0 ? units_.at(options.unit)
                                             : whole;
  return std::make_unique<stream>(context_, on, options.is_timed);
}

cl::Buffer device::make_buffer(std::size_t bytes, cl_mem_flags flags, void* host) const {
  // NVIDIA's driver accepts a larger buffer, and then never returns from using it.
  if (bytes > static_cast<std::size_t>(info_.largest_allocation))
    throw_error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "allocating");
  cl_int code = CL_SUCCESS;
  cl::Buffer made(context_, CL_MEM_READ_WRITE | flags, bytes, host, &code);
  check(code, "allocating");
  return made;
}

backend::memory_ptr device::allocate(std::size_t bytes, const void* contents) {
  return std::make_unique<memory>(make_buffer(bytes, contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0,
                                              const_cast<void*>(contents)));
}

/// Kernels can reach all that is lent, though the driver is told of no more than it would allocate.
backend::memory_ptr device::wrap_host_memory(std::span<std::byte> lent) {
  return std::make_unique<memory>(
      make_buffer(std::min<std::size_t>(lent.size(), info_.largest_allocation), CL_MEM_USE_HOST_PTR,
                  lent.data()));
}

std::shared_ptr<std::byte> device::allocate_pinned(std::size_t bytes) {
  const cl::Buffer buffer = make_buffer(bytes, CL_MEM_ALLOC_HOST_PTR, nullptr);
  cl_int code = CL_SUCCESS;
  void* data = cl::CommandQueue(context_, whole)
                   .enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, nullptr,
                                     nullptr, &code);
  check(code, "pinning host memory");
  return {static_cast<std::byte*>(data), [buffer, context = context_, on = whole](void* mapped) {
            const cl::CommandQueue queue(context, on);
            queue.enqueueUnmapMemObject(buffer, mapped);
            queue.finish();
          }};
}

cl::Program device::program_of(const source_description& source) {
  const std::lock_guard lock(building_);
  std::string key = source.options + '\n' + source.text;
  if (const auto known = programs_.find(key); known != programs_.end()) return known->second;
  for (const std::string& extension : source.extensions) {
    if (!info_.has_extension(extension)) {
      throw run_error(fmt::format("{} needs {}, which the device {} does not have", source.name,
                                  extension, info_.name));
    }
  }
  cl_int code = CL_SUCCESS;
  const cl::Program built(context_, source.text, false, &code);
  check(code, "loading a program");
  const build_turn turn(info_.model + key);
  // Warnings were the compiler's to give. Here every rank would repeat them.
  if (built.build(("-cl-std=CL1.2 -w " + source.options).c_str()) != CL_SUCCESS) {
    throw input_error(fmt::format("the driver of {} cannot build {}:\n{}", info_.name, source.name,
                                  built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(whole)));
  }
  return programs_[std::move(key)] = built;
}

cl::Kernel device::kernel_of(const source_description& source, const std::string& name) {
  cl_int code = CL_SUCCESS;
  cl::Kernel made(program_of(source), name.c_str(), &code);
  check(code, "loading a kernel");
  return made;
}

backend::source_kernel device::final_text_of(const backend::kernel_image& image) {
  backend::source_kernel wanted = std::visit([](const auto& of) { return as_source(of); }, image);
  source_description& source = wanted.source;
  if (wanted.largest_group > info_.usual_group_limit)
    source = for_amd_groups(std::move(source), wanted.largest_group);
  if (wanted.wrapped) {
    source_description asked = source;
    asked.options += " -cl-kernel-arg-info";
    source.text += wrapper_text(kernel_of(asked, wanted.name), *wanted.wrapped);
    wanted.name = wrapper_name;
  }
  return wanted;
}

backend::kernel_ptr device::load(const backend::kernel_image& image) {
  const backend::source_kernel wanted = final_text_of(image);
  return std::make_unique<kernel>(kernel_of(wanted.source, wanted.name), whole);
}

std::string binary_of(backend::device& compiler, const source_description& source) {
  cl_int code = CL_SUCCESS;
  const auto binaries =
      dynamic_cast<device&>(compiler).program_of(source).getInfo<CL_PROGRAM_BINARIES>(&code);
  check(code, "reading a built program");
  return {binaries.front().begin(), binaries.front().end()};
}

backend::source_kernel with_wrapper(backend::device& compiler,
                                    const backend::source_kernel& image) {
  return dynamic_cast<device&>(compiler).final_text_of(image);
}

std::string property_of(const backend::device& asked, std::uint32_t name) {
  cl_device_id id = dynamic_cast<const device&>(asked).whole();
  std::size_t bytes = 0;
  check(clGetDeviceInfo(id, name, 0, nullptr, &bytes), "asking a device");
  std::string value(bytes, '\0');
  check(clGetDeviceInfo(id, name, bytes, value.data(), nullptr), "asking a device");
  return value;
}

} // namespace dcl::opencl
