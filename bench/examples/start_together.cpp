// Preloaded into independent programs, this holds each back after its first OpenCL build until all
// have come that far. Their timed parts then run at the same time.
//
// START_TOGETHER_FILE names an empty file, and START_TOGETHER_COUNT is the number of programs.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>

namespace {

void wait_for_the_others() {
  const char* path = std::getenv("START_TOGETHER_FILE");
  const char* count = std::getenv("START_TOGETHER_COUNT");
  if (path == nullptr || count == nullptr) return;
  std::ofstream(path, std::ios::app) << '.';
  while (std::filesystem::file_size(path) < std::stoul(count))
    std::this_thread::sleep_for(std::chrono::microseconds(200));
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
