#include "icd/protocol/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <new>
#include <string>

namespace dcl::protocol {
namespace {

descriptor new_file(std::int64_t bytes) {
  descriptor made(memfd_create("dcl", MFD_CLOEXEC));
  if (!made || ftruncate(made.number(), bytes) != 0) throw std::bad_alloc();
  return made;
}

std::byte* mapped(const descriptor& file, std::int64_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(data);
}

} // namespace

shared_memory::shared_memory(std::int64_t bytes)
    : file_(new_file(bytes)), bytes_(bytes), data_(mapped(file_, bytes)) {}

shared_memory::shared_memory(const descriptor& file, std::int64_t bytes)
    : bytes_(bytes), data_(mapped(file, bytes)) {}

shared_memory::~shared_memory() { munmap(data_, bytes_); }

std::unique_ptr<shared_memory> shared_memory::open(const address& offered) {
  const std::string path =
      "/proc/" + std::to_string(offered.process) + "/fd/" + std::to_string(offered.file);
  const descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  return std::unique_ptr<shared_memory>(file ? new shared_memory(file, offered.bytes) : nullptr);
}

void shared_memory::fill_from(const std::byte* values) const {
  for (std::int64_t done = 0; done < bytes_;) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(pwrite(file_.number(), values + done, bytes_ - done, done));
    if (written <= 0) throw std::bad_alloc();
    done += written;
  }
}

} // namespace dcl::protocol
