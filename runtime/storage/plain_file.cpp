#include "runtime/storage/plain_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/errors.hpp"

namespace dcl {

plain_file::plain_file(std::filesystem::path path, access wanted)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), (wanted == access::read ? O_RDONLY : O_RDWR) | O_CLOEXEC)) {
  if (descriptor_ < 0) fail("open");
}

plain_file::~plain_file() { close(descriptor_); }

void plain_file::fail(const char* doing, const char* why) const {
  throw run_error(fmt::format("cannot {} {}: {}", doing, path_.string(),
                              why != nullptr ? why : std::strerror(errno)));
}

std::int64_t plain_file::size() const {
  struct stat found {};
  if (fstat(descriptor_, &found) != 0) fail("read");
  return found.st_size;
}

void plain_file::read(std::int64_t at, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t done = pread(descriptor_, to.data(), to.size(), at);
    if (done <= 0) fail("read", done == 0 ? "it is too short" : nullptr);
    to = to.subspan(done);
    at += done;
  }
}

void plain_file::write(std::int64_t at, std::span<const std::byte> from) const {
  while (!from.empty()) {
    const ssize_t done = pwrite(descriptor_, from.data(), from.size(), at);
    if (done < 0) fail("write");
    from = from.subspan(done);
    at += done;
  }
}

void plain_file::sync() const {
  // Some file systems have nothing to sync for a folder, and say so.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

} // namespace dcl
