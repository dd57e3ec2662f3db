// The part of CUDA's driver API that dcl uses, as cuda.h declares it. The library is loaded when
// it is first asked for, so dcl builds with no toolkit, and runs where there is no driver.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace dcl::cuda_driver {

using status = int;
using device_address = unsigned long long;
using physical_pages = unsigned long long;
using context_handle = struct opaque_context*;
using module_handle = struct opaque_module*;
using function_handle = struct opaque_function*;
using stream_handle = struct opaque_stream*;
using event_handle = struct opaque_event*;
using graph_handle = struct opaque_graph*;
using node_handle = struct opaque_node*;
using replay_handle = struct opaque_replay*;

/// Values of CUresult.
namespace code {
constexpr status out_of_memory = 2;
constexpr status not_ready = 600;
constexpr status peer_access_already_enabled = 704;
} // namespace code

enum class device_attribute : int { // NOLINT(performance-enum-size): The driver takes an int.
  most_blocks_along_x = 5,
  most_blocks_along_y = 6,
  most_blocks_along_z = 7,
  cache_bytes = 38,
  most_shared_bytes = 97,
  maps_addresses = 102,
  has_wide_counters = 122
};

enum class function_attribute : int { // NOLINT(performance-enum-size): The driver takes an int.
  most_threads = 0,
  shared_bytes = 1,
  local_bytes = 3,
  most_dynamic_shared_bytes = 8
};

/// CUDA_KERNEL_NODE_PARAMS_v2.
struct kernel_node {
  function_handle function = nullptr;
  std::array<unsigned, 3> blocks{};
  std::array<unsigned, 3> threads{};
  unsigned shared_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
  void* library_kernel = nullptr;
  context_handle context = nullptr;
};

/// CUmemLocation, for a device.
struct page_location {
  int type = 1;
  int ordinal = 0;
};
/// CUmemAllocationProp, for pinned pages that are not exported.
struct page_properties {
  int type = 1;
  int handle_types = 0;
  page_location location;
  void* windows_data = nullptr;
  std::array<unsigned char, 8> flags{};
};
/// CUmemAccessDesc, for reading and writing.
struct page_access {
  page_location location;
  int flags = 3;
};

struct ipc_handle {
  std::array<char, 64> bytes;
};

/// Throws run_error. `doing` completes "CUDA failed while ...".
[[noreturn]] void throw_error(status failed, const char* doing);
std::string words_for(status failed);

inline void check(status result, const char* doing) {
  if (result != 0) throw_error(result, doing);
}

/// Throws run_error if there is no driver, or it lacks that function.
void* find_in_driver(const char* name);

template <typename... Parameters>
class driver_call {
public:
  explicit driver_call(const char* name)
      : function_(reinterpret_cast<status (*)(Parameters...)>(find_in_driver(name))) {}

  status operator()(Parameters... arguments) const { return function_(arguments...); }

private:
  status (*function_)(Parameters...);
};

struct driver_api {
  driver_call<int*> version{"cuDriverGetVersion"};
  driver_call<unsigned> start{"cuInit"};
  driver_call<status, const char**> error_text{"cuGetErrorString"};

  driver_call<int*> count_devices{"cuDeviceGetCount"};
  driver_call<int*, int> device_at{"cuDeviceGet"};
  driver_call<std::array<unsigned char, 16>*, int> uuid_of{"cuDeviceGetUuid_v2"};
  driver_call<int*, device_attribute, int> ask_device{"cuDeviceGetAttribute"};
  driver_call<context_handle*, int> retain_context{"cuDevicePrimaryCtxRetain"};
  driver_call<context_handle*> current_context{"cuCtxGetCurrent"};
  driver_call<context_handle> enter_context{"cuCtxSetCurrent"};
  driver_call<> synchronize_context{"cuCtxSynchronize"};
  driver_call<int*, int*> range_of_priorities{"cuCtxGetStreamPriorityRange"};
  driver_call<context_handle, unsigned> enable_peer_access{"cuCtxEnablePeerAccess"};

  driver_call<module_handle*, const void*, unsigned, int*, void**> load_module{
      "cuModuleLoadDataEx"};
  driver_call<module_handle> unload_module{"cuModuleUnload"};
  driver_call<function_handle*, module_handle, const char*> find_function{"cuModuleGetFunction"};
  driver_call<int*, function_attribute, function_handle> ask_function{"cuFuncGetAttribute"};
  driver_call<function_handle, function_attribute, int> set_function{"cuFuncSetAttribute"};

  driver_call<device_address*, std::size_t> allocate{"cuMemAlloc_v2"};
  driver_call<device_address> free{"cuMemFree_v2"};
  driver_call<void**, std::size_t, unsigned> allocate_pinned{"cuMemHostAlloc"};
  driver_call<void*> free_pinned{"cuMemFreeHost"};
  driver_call<void*, std::size_t, unsigned> pin{"cuMemHostRegister_v2"};
  driver_call<void*> unpin{"cuMemHostUnregister"};
  driver_call<device_address*, void*, unsigned> address_of_pinned{"cuMemHostGetDevicePointer_v2"};
  driver_call<ipc_handle*, device_address> export_memory{"cuIpcGetMemHandle"};
  driver_call<device_address*, ipc_handle, unsigned> import_memory{"cuIpcOpenMemHandle_v2"};
  driver_call<device_address> close_import{"cuIpcCloseMemHandle"};

  driver_call<std::size_t*, const page_properties*, int> page_size{"cuMemGetAllocationGranularity"};
  driver_call<device_address*, std::size_t, std::size_t, device_address, unsigned long long>
      reserve_addresses{"cuMemAddressReserve"};
  driver_call<device_address, std::size_t> free_addresses{"cuMemAddressFree"};
  driver_call<physical_pages*, std::size_t, const page_properties*, unsigned long long>
      create_pages{"cuMemCreate"};
  driver_call<physical_pages> release_pages{"cuMemRelease"};
  driver_call<device_address, std::size_t, std::size_t, physical_pages, unsigned long long> map{
      "cuMemMap"};
  driver_call<device_address, std::size_t> unmap{"cuMemUnmap"};
  driver_call<device_address, std::size_t, const page_access*, std::size_t> allow_access{
      "cuMemSetAccess"};

  driver_call<stream_handle*, unsigned, int> create_stream{"cuStreamCreateWithPriority"};
  driver_call<stream_handle> destroy_stream{"cuStreamDestroy_v2"};
  driver_call<stream_handle> synchronize_stream{"cuStreamSynchronize"};
  driver_call<stream_handle, event_handle, unsigned> wait_for_event{"cuStreamWaitEvent"};
  driver_call<stream_handle, device_address, std::uint64_t, unsigned> write_value{
      "cuStreamWriteValue64_v2"};
  driver_call<stream_handle, device_address, std::uint64_t, unsigned> wait_for_value{
      "cuStreamWaitValue64_v2"};
  driver_call<device_address, device_address, std::size_t, stream_handle> copy{"cuMemcpyAsync"};
  driver_call<device_address, const void*, std::size_t, stream_handle> upload{
      "cuMemcpyHtoDAsync_v2"};
  driver_call<void*, device_address, std::size_t, stream_handle> download{"cuMemcpyDtoHAsync_v2"};
  driver_call<device_address, unsigned char, std::size_t, stream_handle> fill_bytes{
      "cuMemsetD8Async"};
  driver_call<device_address, unsigned, std::size_t, stream_handle> fill_words{"cuMemsetD32Async"};
  driver_call<function_handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
              stream_handle, void**, void**>
      launch{"cuLaunchKernel"};

  driver_call<event_handle*, unsigned> create_event{"cuEventCreate"};
  driver_call<event_handle> destroy_event{"cuEventDestroy_v2"};
  driver_call<event_handle, stream_handle> record_event{"cuEventRecord"};
  driver_call<event_handle> query_event{"cuEventQuery"};
  driver_call<event_handle> synchronize_event{"cuEventSynchronize"};
  driver_call<float*, event_handle, event_handle> milliseconds_between{"cuEventElapsedTime"};

  driver_call<graph_handle*, unsigned> create_graph{"cuGraphCreate"};
  driver_call<graph_handle> destroy_graph{"cuGraphDestroy"};
  driver_call<node_handle*, graph_handle, const node_handle*, std::size_t, const kernel_node*>
      add_node{"cuGraphAddKernelNode_v2"};
  driver_call<replay_handle*, graph_handle, unsigned long long> instantiate{
      "cuGraphInstantiateWithFlags"};
  driver_call<replay_handle> destroy_replay{"cuGraphExecDestroy"};
  driver_call<replay_handle, node_handle, const kernel_node*> replace_node{
      "cuGraphExecKernelNodeSetParams_v2"};
  driver_call<replay_handle, stream_handle> replay{"cuGraphLaunch"};
};

/// Starts the driver. Throws run_error, with the reason, if that cannot be done.
const driver_api& driver();

} // namespace dcl::cuda_driver
