#include "runtime/files/inputs/stamped_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/errors.hpp"

namespace dcl::inputs {
namespace {

/// The stamp of a regular file. NFS is made to ask its server, as its cache may be a minute old.
std::optional<file_stamp> stamp_at(int descriptor, const char* path) {
  struct statx found {};
  if (statx(descriptor, path, AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
            STATX_TYPE | STATX_INO | STATX_SIZE | STATX_MTIME, &found) != 0 ||
      !S_ISREG(found.stx_mode)) {
    return std::nullopt;
  }
  return file_stamp{found.stx_ino, static_cast<std::int64_t>(found.stx_size),
                    found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec};
}

[[noreturn]] void report_change(const std::string& path) {
  throw run_error(
      fmt::format("the input {} has changed since the job began\nRanks read an input as they need "
                  "it. Leave it alone until the job ends, or give each job a file of its own.",
                  path));
}

} // namespace

std::optional<file_stamp> stamp_of(const std::string& path) {
  return stamp_at(AT_FDCWD, path.c_str());
}

void require_stamp(const std::string& path, const std::optional<file_stamp>& expected) {
  if (stamp_of(path) != expected) report_change(path);
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
stamped_file::stamped_file(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse(std::strerror(errno));
  // A write through a memory map changes the file's time only if its page was clean.
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
  const std::optional<file_stamp> found = stamp_at(descriptor_, "");
  if (!found) {
    close(descriptor_);
    refuse("it is not a regular file");
  }
  stamp_ = *found;
}

stamped_file::stamped_file(stamped_file&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      stamp_(other.stamp_) {}

stamped_file::~stamped_file() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string stamped_file::descriptor_path() const {
  return fmt::format("/proc/self/fd/{}", descriptor_);
}

void stamped_file::read(std::int64_t at, std::span<std::byte> to) const {
  for (ssize_t done = 0; !to.empty(); at += done, to = to.subspan(done)) {
    done = pread(descriptor_, to.data(), to.size(), at);
    if (done <= 0) refuse(done == 0 ? "it is cut short" : std::strerror(errno));
  }
}

std::string stamped_file::bytes_at(std::int64_t at, std::int64_t most) const {
  std::string bytes(std::clamp<std::int64_t>(size() - at, 0, most), '\0');
  read(at, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void stamped_file::require_unchanged() const {
  if (stamp_at(descriptor_, "") != stamp_) report_change(path_);
}

void stamped_file::refuse(std::string_view why) const {
  throw input_error(fmt::format("cannot read the input {}: {}", path_, why));
}

} // namespace dcl::inputs
