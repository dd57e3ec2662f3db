#include "runtime/platform/opencl/build_turn.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include "runtime/platform/opencl/opencl.hpp"

namespace dcl::opencl {

build_turn::build_turn(const std::string& text) {
  using namespace std::chrono_literals;
  const std::filesystem::path folder = kernel_cache_folder();
  if (folder.empty()) return;
  // A driver that is given another cache has to compile again.
  std::string key = text;
  for (const char* variable : {"POCL_CACHE_DIR", "CUDA_CACHE_PATH"}) {
    if (const char* cache = std::getenv(variable)) key += cache;
  }
  mkdir((folder / "built").c_str(), S_IRWXU);
  file_ = open((folder / "built" / std::to_string(std::hash<std::string>()(key))).c_str(),
               O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  // The builder may be of a job that has been suspended.
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (lseek(file_, 0, SEEK_END) == 0 && std::chrono::steady_clock::now() < deadline) {
    if (flock(file_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    std::this_thread::sleep_for(1ms);
  }
  if (file_ >= 0) close(std::exchange(file_, -1));
}

build_turn::~build_turn() {
  if (file_ < 0) return;
  [[maybe_unused]] const int has_failed = ftruncate(file_, 1);
  close(file_);
}

} // namespace dcl::opencl
