// Preloaded into independent programs, this holds each back after its first OpenCL build until all
// have come that far. Their timed parts then run at the same time.
//
// START_TOGETHER_FILE names a file of eight zero bytes, and START_TOGETHER_COUNT is the number of
// programs. If START_TOGETHER_PACE is "in step", they also wait before every launch.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

namespace {

std::string setting(const std::string& name) {
  const char* value = std::getenv(("START_TOGETHER_" + name).c_str());
  return value != nullptr ? value : "";
}

void wait_for_the_others() {
  static const long programs = std::stol(setting("COUNT"));
  static auto& arrivals =
      *static_cast<std::atomic<long>*>(mmap(nullptr, sizeof(long), PROT_READ | PROT_WRITE,
                                            MAP_SHARED, open(setting("FILE").c_str(), O_RDWR), 0));
  const long awaited = (arrivals++ / programs + 1) * programs;
  while (arrivals < awaited) std::this_thread::yield();
}

} // namespace

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id* device_list,
                      const char* options, void(CL_CALLBACK* pfn_notify)(cl_program, void*),
                      void* user_data) {
  const auto build = reinterpret_cast<decltype(&clBuildProgram)>(dlsym(RTLD_NEXT, __func__));
  const cl_int code = build(program, num_devices, device_list, options, pfn_notify, user_data);
  static std::once_flag first;
  std::call_once(first, wait_for_the_others);
  return code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  static const auto launch =
      reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, __func__));
  static const bool is_in_step = setting("PACE") == "in step";
  if (is_in_step) wait_for_the_others();
  return launch(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                local_work_size, num_events_in_wait_list, event_wait_list, event);
}
