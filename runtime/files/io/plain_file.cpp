#include "runtime/files/io/plain_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "core/errors.hpp"

namespace dcl::io {

plain_file::plain_file(std::filesystem::path path, access wanted) : path_(std::move(path)) {
  if (wanted == access::write_share) {
    open_share();
  } else {
    descriptor_ = open(path_.c_str(), (wanted == access::read ? O_RDONLY : O_RDWR) | O_CLOEXEC);
  }
  if (descriptor_ < 0) fail("open");
}

/// Linux's NFS client widens a write to its whole page if it has that page cached, and so erases
/// what another node has written there since. It does not if part of the file is locked, any part,
/// or if the descriptor is synchronous, which is far slower. See nfs_can_extend_write in its
/// source.
void plain_file::open_share() {
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  struct statfs mounted {};
  if (descriptor_ < 0 || fstatfs(descriptor_, &mounted) != 0 || mounted.f_type != NFS_SUPER_MAGIC)
    return;
  // A byte of its own, far past the end, makes no writer wait for another.
  std::random_device dice;
  struct flock own {};
  own.l_type = F_WRLCK;
  own.l_start = std::uniform_int_distribution<off_t>(off_t{1} << 60, off_t{1} << 61)(dice);
  own.l_len = 1;
  if (fcntl(descriptor_, F_OFD_SETLK, &own) == 0) return;
  close(descriptor_);
  descriptor_ = open(path_.c_str(), O_WRONLY | O_DSYNC | O_CLOEXEC);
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

void plain_file::drop_cache() const { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

} // namespace dcl::io
