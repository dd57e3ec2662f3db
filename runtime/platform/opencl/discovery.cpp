// Finds the devices of the OpenCL drivers, and says what each can do.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/pocl_names.hpp"
#include "runtime/platform/node/kernel_stacks.hpp"
#include "runtime/platform/opencl/device.hpp"
#include "runtime/platform/opencl/opencl.hpp"
#include "runtime/platform/opencl/pocl.hpp"
#include "runtime/platform/opencl/rocm.hpp"

namespace dcl::opencl {
namespace {

template <typename Value>
Value vendor_info(const cl::Device& device, cl_device_info name) {
  Value value{};
  clGetDeviceInfo(device(), name, sizeof value, &value, nullptr);
  return value;
}

std::string pci_address_of(const cl::Device& device, const backend::device_info& info,
                           std::size_t position) {
  const auto written = [](cl_uint domain, cl_uint bus, cl_uint slot, cl_uint function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
  };
  if (info.has_extension("cl_khr_pci_bus_info")) {
    const auto pci = vendor_info<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    return written(pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
  }
  if (info.has_extension("cl_nv_device_attribute_query")) {
    constexpr cl_device_info bus = 0x4008;
    constexpr cl_device_info slot = 0x4009;
    constexpr cl_device_info domain = 0x400A;
    return written(vendor_info<cl_uint>(device, domain), vendor_info<cl_uint>(device, bus),
                   vendor_info<cl_uint>(device, slot), 0);
  }
  if (info.has_extension("cl_amd_device_attribute_query")) {
    // CL_DEVICE_TOPOLOGY_AMD, which ends in the bus, the device and the function.
    const auto topology = vendor_info<std::array<cl_uchar, 24>>(device, 0x4037);
    const auto [bus, slot, function] =
        std::array<cl_uint, 3>{topology[21], topology[22], topology[23]};
    return written(pci_domain_of_amd_gpu(position, bus << 8 | slot << 3 | function).value_or(0),
                   bus, slot, function);
  }
  return "";
}

std::string identity_of(const cl::Device& device, const backend::device_info& info,
                        std::size_t position) {
  if (info.is_gpu && info.has_extension("cl_khr_device_uuid")) {
    const auto uuid =
        vendor_info<std::array<cl_uchar, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
    return fmt::format("uuid {:02x}", fmt::join(uuid, ""));
  }
  return info.pci_address.empty() ? fmt::format("{} device {}", info.platform, position)
                                  : "pci " + info.pci_address;
}

void add_capabilities(const cl::Device& device, backend::device_info& info) {
  backend::capabilities& can = info.can;
  can = info.is_gpu ? backend::capabilities::of_gpu() : backend::capabilities::of_cpu();
  can.runs_in_calling_thread = runs_in_calling_thread(device);
  if (!info.is_gpu && info.platform == pocl_platform) {
    can.host_addressable = true;
    can.fuses_as_written = can.needs_simple_barriers = true;
    // PoCL names one processor after the driver that runs it.
    info.model = processor_in(info.name);
  }
  if (info.has_extension("cl_nv_device_attribute_query")) {
    can.has_cuda_warps = true;
    info.unit_statement = R"(asm volatile("mov.u32 %0, %%smid;" : "=r"(dcl_unit));)";
  }
  if (info.is_gpu && info.has_extension("cl_amd_device_attribute_query"))
    info.usual_group_limit = usual_amd_group;
}

backend::device_info describe(const cl::Device& device, const std::string& platform,
                              std::size_t position) {
  backend::device_info info;
  info.open = [device](const backend::device_info& described) {
    return std::make_shared<opencl::device>(device, described);
  };
  info.model = info.name = device.getInfo<CL_DEVICE_NAME>();
  info.platform = platform;
  info.is_gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) == 0;
  const auto along = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  std::copy_n(along.begin(), 3, info.largest_group_along.begin());
  info.largest_group = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
  info.vector_lanes = static_cast<int>(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>());
  info.driver_version = device.getInfo<CL_DRIVER_VERSION>();
  info.compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  info.memory_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  info.largest_allocation =
      static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  info.local_memory_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  info.extensions = ' ' + device.getInfo<CL_DEVICE_EXTENSIONS>() + ' ';
  add_capabilities(device, info);
  info.pci_address = pci_address_of(device, info, position);
  info.identity = identity_of(device, info, position);
  return info;
}

/// oneAPI lists a simulation of an FPGA, which runs on the host's cores, as an accelerator.
bool is_emulator(const cl::Device& device, const backend::device_info& info) {
  const auto says_so = [](const std::string& name) { return name.find("Emulat") != name.npos; };
  return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_ACCELERATOR) != 0 &&
         (says_so(info.name) || says_so(info.platform));
}

} // namespace

std::vector<backend::device_info> find_devices() {
  keep_kernel_caches_on_the_node();
  const node::large_thread_stacks for_drivers;
  // With no driver installed, or no device of a driver, these calls fail and leave the list empty.
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<backend::device_info> found;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR,
                        &devices);
    const bool has_cpu = !std::ranges::all_of(found, &backend::device_info::is_gpu);
    const auto of_earlier_platforms = std::ssize(found);
    std::map<std::string, int> alike;
    for (std::size_t i = 0; i < devices.size(); ++i) {
      backend::device_info info = describe(devices[i], platform.getInfo<CL_PLATFORM_NAME>(), i);
      if (is_inline_twin(devices[i]) || is_emulator(devices[i], info)) continue;
      // Partitions of one GPU may have its UUID or its address.
      if (const int count = ++alike[info.identity]; count > 1)
        info.identity += fmt::format(" #{}", count);
      const bool is_listed = std::any_of(
          found.begin(), found.begin() + of_earlier_platforms,
          [&](const backend::device_info& other) { return other.identity == info.identity; });
      if (info.is_gpu ? !is_listed : !has_cpu) found.push_back(std::move(info));
    }
  }
  std::ranges::stable_sort(found, std::greater(), &backend::device_info::is_gpu);
  return found;
}

} // namespace dcl::opencl
