// A model of the Linux NFS client's page cache, to preload under each rank as if it had a node to
// itself. The real file stands for the server's. It covers the files under $NFS_MOUNT.
//
// - Writes wait in the cache until a sync, a close or a lock, and a kill loses them.
// - A partial write through a descriptor that can read fetches its page first.
// - A write to a page that is cached in full sends the whole page back, unless the descriptor is
//   synchronous or part of the file is locked.
// - An open drops the cache only if the file has changed since this node last wrote to it. Taking a
//   lock always does.
//
// With $NFS_WRITES_WHOLE_PAGES every write is widened, whatever the program does. With
// $NFS_LISTS_SYNCS each sync prints the rank and the file's name.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

constexpr off_t page_bytes = 4096;

struct page {
  std::array<char, page_bytes> bytes{};
  bool is_whole = false;
  off_t dirty_begin = 0;
  off_t dirty_end = 0;
};

bool is_mounted(const std::filesystem::path& path) {
  static const char* const mount = std::getenv("NFS_MOUNT");
  std::error_code fault;
  return mount != nullptr && weakly_canonical(path, fault).string().starts_with(mount);
}

std::string link_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

struct stat status_of(int descriptor) {
  struct stat found {};
  fstat(descriptor, &found);
  return found;
}

class cached_file {
public:
  void open(int descriptor) {
    if (opens_++ == 0) server_ = ::open(link_of(descriptor).c_str(), O_RDWR | O_CLOEXEC);
    const timespec changed = status_of(server_).st_mtim;
    if (changed.tv_sec != known_.tv_sec || changed.tv_nsec != known_.tv_nsec) forget();
    known_ = changed;
  }

  void release() {
    flush();
    if (--opens_ == 0) REAL(close)(server_);
  }

  [[nodiscard]] bool is_dirty() const { return dirty_end_ > 0; }

  void flush() {
    for (auto& [start, held] : pages_) send(start, held);
    dirty_end_ = 0;
  }

  void forget() {
    flush();
    pages_.clear();
  }

  off_t read(char* to, off_t bytes, off_t at) {
    bytes = std::clamp<off_t>(size() - at, 0, bytes);
    for_each_page(at, bytes, [&](off_t start, page& held, off_t begin, off_t end) {
      fetch(start, held);
      to = std::copy(held.bytes.data() + begin, held.bytes.data() + end, to);
    });
    return bytes;
  }

  void write(const char* from, off_t bytes, off_t at, int flags) {
    static const bool always_widens = std::getenv("NFS_WRITES_WHOLE_PAGES") != nullptr;
    const bool may_widen = always_widens || ((flags & O_DSYNC) == 0 && partial_locks == 0);
    dirty_end_ = std::max(dirty_end_, at + bytes);
    const off_t file_end = size();
    for_each_page(at, bytes, [&](off_t start, page& held, off_t begin, off_t end) {
      if (end - begin < page_bytes && (always_widens || (flags & O_ACCMODE) == O_RDWR))
        fetch(start, held);
      if (begin > held.dirty_end || end < held.dirty_begin) send(start, held);
      std::copy_n(from, end - begin, held.bytes.data() + begin);
      from += end - begin;
      held.is_whole |= end - begin == page_bytes;
      if (held.is_whole && may_widen) {
        begin = 0;
        end = std::min(page_bytes, file_end - start);
      }
      held.dirty_begin = held.dirty_end > 0 ? std::min(held.dirty_begin, begin) : begin;
      held.dirty_end = std::max(held.dirty_end, end);
    });
    if ((flags & O_DSYNC) != 0) flush();
  }

  int partial_locks = 0;

private:
  [[nodiscard]] off_t size() const { return std::max(status_of(server_).st_size, dirty_end_); }

  template <typename Visit>
  void for_each_page(off_t at, off_t bytes, Visit visit) {
    for (off_t start = at - at % page_bytes; bytes > 0 && start < at + bytes; start += page_bytes) {
      visit(start, pages_[start], std::max<off_t>(at - start, 0),
            std::min(page_bytes, at + bytes - start));
    }
  }

  void fetch(off_t start, page& held) {
    if (held.is_whole) return;
    send(start, held);
    held.bytes = {};
    held.is_whole = REAL(pread)(server_, held.bytes.data(), page_bytes, start) >= 0;
  }

  /// The client takes the change for its own, and so misses any that came just before.
  void send(off_t start, page& held) {
    if (held.dirty_end == 0) return;
    const off_t bytes = held.dirty_end - held.dirty_begin;
    const auto real = REAL(pwrite);
    if (real(server_, &held.bytes.at(held.dirty_begin), bytes, start + held.dirty_begin) != bytes)
      std::abort();
    held.dirty_begin = held.dirty_end = 0;
    // The file system's own clock is too coarse to tell one change from the next.
    clock_gettime(CLOCK_REALTIME, &known_);
    futimens(server_, std::array{known_, known_}.data());
  }

  std::map<off_t, page> pages_;
  int server_ = -1;
  int opens_ = 0;
  off_t dirty_end_ = 0;
  timespec known_{};
};

struct open_file {
  cached_file* file = nullptr;
  bool has_partial_lock = false;
};

/// It is never destroyed, since files are closed until the process has gone.
struct client {
  std::recursive_mutex busy;
  std::map<ino_t, cached_file> files;
  std::map<int, open_file> descriptors;
};

client& node() {
  static auto* const only = new client;
  return *only;
}

/// Null if the model does not cover it. A descriptor counts as opened when it is first used.
open_file* find_file(int descriptor) {
  const auto known = node().descriptors.find(descriptor);
  if (known != node().descriptors.end()) return &known->second;
  const struct stat found = status_of(descriptor);
  if (!S_ISREG(found.st_mode) || !is_mounted(link_of(descriptor))) return nullptr;
  cached_file& file = node().files[found.st_ino];
  file.open(descriptor);
  return &(node().descriptors[descriptor] = {&file});
}

/// Calls `act` with the descriptor's file, and returns whether the model covers it.
template <typename Act>
bool with_file(int descriptor, Act act) {
  const std::lock_guard alone(node().busy);
  open_file* const opened = find_file(descriptor);
  if (opened != nullptr) act(*opened, *opened->file);
  return opened != nullptr;
}

void note_lock(open_file& opened, bool is_partial) {
  opened.file->partial_locks += int{is_partial} - int{opened.has_partial_lock};
  opened.has_partial_lock = is_partial;
}

template <typename Transfer>
ssize_t for_each_vector(const iovec* vectors, int count, off_t at, Transfer transfer) {
  ssize_t all = 0;
  for (const iovec* next = vectors; next != vectors + count; ++next) {
    const ssize_t done = transfer(next->iov_base, next->iov_len, at + all);
    if (done < 0) return done;
    all += done;
    if (static_cast<std::size_t>(done) < next->iov_len) break;
  }
  return all;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t pread(int descriptor, void* to, size_t bytes, off_t at) {
  ssize_t done = 0;
  return with_file(descriptor,
                   [&](open_file&, cached_file& file) {
                     done = file.read(static_cast<char*>(to), static_cast<off_t>(bytes), at);
                   })
             ? done
             : REAL(pread)(descriptor, to, bytes, at);
}

ssize_t pwrite(int descriptor, const void* from, size_t bytes, off_t at) {
  return with_file(descriptor,
                   [&](open_file&, cached_file& file) {
                     file.write(static_cast<const char*>(from), static_cast<off_t>(bytes), at,
                                fcntl(descriptor, F_GETFL));
                   })
             ? static_cast<ssize_t>(bytes)
             : REAL(pwrite)(descriptor, from, bytes, at);
}

ssize_t preadv(int descriptor, const iovec* vectors, int count, off_t at) {
  return for_each_vector(vectors, count, at, [&](void* to, size_t bytes, off_t next) {
    return pread(descriptor, to, bytes, next);
  });
}

ssize_t pwritev(int descriptor, const iovec* vectors, int count, off_t at) {
  return for_each_vector(vectors, count, at, [&](void* from, size_t bytes, off_t next) {
    return pwrite(descriptor, from, bytes, next);
  });
}

int fsync(int descriptor) {
  bool is_dirty = false;
  with_file(descriptor, [&](open_file&, cached_file& file) { is_dirty = file.is_dirty(); });
  // Sending takes a while, during which the other nodes fetch their pages.
  if (is_dirty) usleep(10000);
  with_file(descriptor, [&](open_file&, cached_file& file) {
    file.flush();
    if (std::getenv("NFS_LISTS_SYNCS") == nullptr) return;
    const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
    std::fprintf(stderr, "rank %s syncs %s\n", rank != nullptr ? rank : std::getenv("PMI_RANK"),
                 std::filesystem::read_symlink(link_of(descriptor)).filename().c_str());
  });
  return REAL(fsync)(descriptor);
}

int close(int descriptor) {
  const std::lock_guard alone(node().busy);
  if (auto opened = node().descriptors.extract(descriptor)) {
    note_lock(opened.mapped(), false);
    opened.mapped().file->release();
  }
  return REAL(close)(descriptor);
}

int ftruncate(int descriptor, off_t bytes) {
  with_file(descriptor, [](open_file&, cached_file& file) { file.forget(); });
  return REAL(ftruncate)(descriptor, bytes);
}

int posix_fadvise(int descriptor, off_t at, off_t bytes, int advice) {
  if (advice == POSIX_FADV_DONTNEED)
    with_file(descriptor, [](open_file&, cached_file& file) { file.forget(); });
  return REAL(posix_fadvise)(descriptor, at, bytes, advice);
}

int fcntl(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  const bool locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK;
  if (locks) with_file(descriptor, [](open_file&, cached_file& file) { file.flush(); });
  const int result = REAL(fcntl)(descriptor, command, argument);
  if (!locks || result != 0) return result;
  const auto& asked = *static_cast<const struct flock*>(argument);
  const bool is_whole = asked.l_type == F_WRLCK && asked.l_start == 0 && asked.l_len == 0;
  with_file(descriptor, [&](open_file& opened, cached_file& file) {
    note_lock(opened, asked.l_type != F_UNLCK && !is_whole);
    if (asked.l_type != F_UNLCK) file.forget();
  });
  return result;
}

int statfs(const char* path, struct statfs* found) {
  const int result = REAL(statfs)(path, found);
  if (result == 0 && is_mounted(path)) found->f_type = NFS_SUPER_MAGIC;
  return result;
}

int fstatfs(int descriptor, struct statfs* found) {
  return statfs(link_of(descriptor).c_str(), found);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
