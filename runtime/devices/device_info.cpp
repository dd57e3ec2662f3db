#include "runtime/devices/device_info.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/errors.hpp"
#include "runtime/devices/kernel_stacks.hpp"
#include "runtime/devices/launch_log.hpp"
#include "runtime/devices/pocl.hpp"
#include "runtime/devices/rocm.hpp"

namespace dcl {
namespace {

template <typename Value>
Value vendor_info(const cl::Device& device, cl_device_info name) {
  Value value{};
  clGetDeviceInfo(device(), name, sizeof value, &value, nullptr);
  return value;
}

std::string pci_address_of(const cl::Device& device, const device_info& info,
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

std::string identity_of(const cl::Device& device, const device_info& info, std::size_t position) {
  if (info.is_gpu && info.has_extension("cl_khr_device_uuid")) {
    const auto uuid =
        vendor_info<std::array<cl_uchar, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
    return fmt::format("uuid {:02x}", fmt::join(uuid, ""));
  }
  return info.pci_address.empty() ? fmt::format("{} device {}", info.platform, position)
                                  : "pci " + info.pci_address;
}

device_info describe(const cl::Device& device, const std::string& platform, std::size_t position) {
  device_info info;
  info.handle = device();
  info.name = device.getInfo<CL_DEVICE_NAME>();
  info.platform = platform;
  info.is_gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) == 0;
  info.works_in_host_memory = info.is_pocl_cpu = !info.is_gpu && platform == pocl_platform;
  info.vector_lanes = static_cast<int>(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>());
  info.driver_version = device.getInfo<CL_DRIVER_VERSION>();
  info.compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  info.memory_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  info.largest_allocation =
      static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  info.local_memory_bytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  info.extensions = ' ' + device.getInfo<CL_DEVICE_EXTENSIONS>() + ' ';
  info.pci_address = pci_address_of(device, info, position);
  info.identity = identity_of(device, info, position);
  return info;
}

/// oneAPI lists a simulation of an FPGA, which runs on the host's cores, as an accelerator.
bool is_emulator(const cl::Device& device, const device_info& info) {
  const auto says_so = [](const std::string& name) { return name.find("Emulat") != name.npos; };
  return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_ACCELERATOR) != 0 &&
         (says_so(info.name) || says_so(info.platform));
}

/// Whether a kernel that has crashed on a GPU shows as this code, in whichever call comes next.
bool may_be_crash(cl_int code) {
  constexpr cl_int nvidias_illegal_address = -9999;
  return code == CL_OUT_OF_RESOURCES || code == CL_INVALID_COMMAND_QUEUE ||
         code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || code == nvidias_illegal_address;
}

const char* name_of_error(cl_int code) {
  if (may_be_crash(code)) {
    return "the device is out of resources, or a kernel failed an assertion or touched memory "
           "that its meta-function does not name";
  }
  switch (code) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    default: return "the driver refused";
  }
}

} // namespace

void throw_opencl_error(cl_int code, const char* doing) {
  last_words where;
  own_whereabouts->name_rank(where);
  if (may_be_crash(code)) launch_log::name_running_launches(where);
  throw run_error(fmt::format("OpenCL failed while {}: {} (error {})\nThat was {}.", doing,
                              name_of_error(code), code, fmt::to_string(where)));
}

std::vector<device_info> find_devices() {
  const large_thread_stacks for_drivers;
  // With no driver installed, or no device of a driver, these calls fail and leave the list empty.
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<device_info> found;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR,
                        &devices);
    const bool has_cpu = !std::ranges::all_of(found, &device_info::is_gpu);
    const auto of_earlier_platforms = std::ssize(found);
    std::map<std::string, int> alike;
    for (std::size_t i = 0; i < devices.size(); ++i) {
      device_info info = describe(devices[i], platform.getInfo<CL_PLATFORM_NAME>(), i);
      if (is_inline_twin(devices[i]) || is_emulator(devices[i], info)) continue;
      // Partitions of one GPU may have its UUID or its address.
      if (const int count = ++alike[info.identity]; count > 1)
        info.identity += fmt::format(" #{}", count);
      const bool is_listed =
          std::any_of(found.begin(), found.begin() + of_earlier_platforms,
                      [&](const device_info& other) { return other.identity == info.identity; });
      if (info.is_gpu ? !is_listed : !has_cpu) found.push_back(std::move(info));
    }
  }
  std::ranges::stable_sort(found, std::greater(), &device_info::is_gpu);
  return found;
}

} // namespace dcl
