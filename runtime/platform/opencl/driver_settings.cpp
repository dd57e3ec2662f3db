#include "runtime/platform/opencl/opencl.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace dcl::opencl {
namespace {

void set_default(const char* name, const std::string& value) { setenv(name, value.c_str(), 0); }

} // namespace

std::filesystem::path kernel_cache_folder() {
  std::error_code no_folder;
  std::filesystem::path folder = std::filesystem::temp_directory_path(no_folder) /
                                 ("dcl-kernels-" + std::to_string(geteuid()));
  if (no_folder) return {};
  mkdir(folder.c_str(), S_IRWXU);
  // The cache holds code, so it must be this user's alone.
  struct stat found {};
  if (lstat(folder.c_str(), &found) != 0 || found.st_uid != geteuid() ||
      (found.st_mode & ~S_ISGID) != (S_IFDIR | S_IRWXU))
    return {};
  return folder;
}

void keep_kernel_caches_on_the_node() {
  const std::filesystem::path folder = kernel_cache_folder();
  if (folder.empty()) return;
  set_default("POCL_CACHE_DIR", folder / "pocl");
  set_default("CUDA_CACHE_PATH", folder / "nvidia");
}

void prepare_drivers(int cpu_threads, bool drives_gpus_too) {
  set_default("POCL_MAX_PTHREAD_COUNT", std::to_string(cpu_threads));
  // PoCL's basic device runs kernels on the calling thread, which saves two thread switches for
  // each launch. That is all that one core needs, unless the thread has a GPU to feed.
  set_default("POCL_DEVICES", cpu_threads == 1 && !drives_gpus_too ? "basic" : "basic pthread");
}

} // namespace dcl::opencl
