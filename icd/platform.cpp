// The platform and its device, and the symbols by which a loader finds them.
#include "icd/cluster.hpp"

namespace dcl::icd {
namespace {

template <typename Handle>
void list_one(Handle only, cl_uint room, Handle* to, cl_uint* count) {
  require(to != nullptr ? room > 0 : count != nullptr, CL_INVALID_VALUE);
  if (to != nullptr) *to = only;
  if (count != nullptr) *count = only != nullptr ? 1 : 0;
}

void list_platforms(cl_uint room, cl_platform_id* to, cl_uint* count) {
  list_one(cluster::platform(), room, to, count);
}

info platform_info(cl_platform_id platform, cl_platform_info name) {
  check_platform(platform);
  switch (name) {
    case CL_PLATFORM_PROFILE: return info::text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return info::text("OpenCL 1.2 dcl " DCL_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR: return info::text("dcl");
    case CL_PLATFORM_EXTENSIONS: return info::text("cl_khr_icd");
    default: throw refusal{CL_INVALID_VALUE};
  }
}

void list_devices(cl_platform_id platform, cl_device_type types, cl_uint room, cl_device_id* to,
                  cl_uint* count) {
  check_platform(platform);
  // A program that keeps CL_DEVICE_TYPE_ALL in an `int` passes 64 ones.
  require(static_cast<std::uint32_t>(types) == CL_DEVICE_TYPE_ALL ||
              (types != 0 && types < 2 * CL_DEVICE_TYPE_CUSTOM),
          CL_INVALID_DEVICE_TYPE);
  const bool is_found = cluster::if_any() != nullptr && cluster::get().is_among(types);
  list_one(is_found ? cluster::device() : nullptr, room, to, count);
  require(is_found, CL_DEVICE_NOT_FOUND);
}

info device_info(cl_device_id device, cl_device_info name) {
  check_device(device);
  return cluster::get().device_info(name);
}

void divide_device(cl_device_id device, const cl_device_partition_property* /*how*/,
                   cl_uint /*room*/, cl_device_id* /*to*/, cl_uint* /*count*/) {
  check_device(device);
  throw refusal{CL_INVALID_VALUE};
}

void* extension_function(const char* name) {
  if (name == nullptr || std::strcmp(name, "clIcdGetPlatformIDsKHR") != 0) return nullptr;
  return reinterpret_cast<void*>(action<list_platforms>);
}

} // namespace

void add_platform_calls(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = action<list_platforms>;
  table.clGetPlatformInfo = query<platform_info>;
  table.clGetDeviceIDs = action<list_devices>;
  table.clGetDeviceInfo = query<device_info>;
  table.clCreateSubDevices = action<divide_device>;
  table.clRetainDevice = table.clReleaseDevice = action<check_device>;
  table.clRetainDeviceEXT = table.clReleaseDeviceEXT = action<check_device>;
  table.clUnloadPlatformCompiler = action<check_platform>;
  table.clUnloadCompiler = [] { return CL_SUCCESS; };
  table.clGetExtensionFunctionAddress = extension_function;
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    return platform == cluster::platform() ? extension_function(name) : nullptr;
  };
}

const cl_icd_dispatch& dispatch_table() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch made{};
    for (const auto add :
         {add_platform_calls, add_context_calls, add_event_calls, add_memory_calls,
          add_transfer_calls, add_mapping_calls, add_program_calls, add_building_calls,
          add_kernel_calls, add_launch_calls, add_unsupported_calls})
      add(made);
    return made;
  }();
  return table;
}

} // namespace dcl::icd

void* clGetExtensionFunctionAddress(const char* func_name) {
  return dcl::icd::extension_function(func_name);
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms,
                              cl_uint* num_platforms) {
  return dcl::icd::dispatch_table().clGetPlatformIDs(num_entries, platforms, num_platforms);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void* param_value, size_t* param_value_size_ret) {
  return dcl::icd::dispatch_table().clGetPlatformInfo(platform, param_name, param_value_size,
                                                      param_value, param_value_size_ret);
}
