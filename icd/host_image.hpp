// The host memory that stands for a buffer while the program has it mapped.
#pragma once

#include <sys/mman.h>

#include <mutex>

#include "icd/calls.hpp"

namespace dcl::icd {

/// Addresses are reserved for the whole buffer, so that mappings which overlap agree. Only the
/// pages that are mapped take memory. Any thread may use it.
class host_image {
public:
  /// `lent` is the host program's own memory for it, or null.
  host_image(std::byte* lent, std::size_t bytes) : lent_(lent), bytes_(bytes) {}
  host_image(const host_image&) = delete;
  host_image& operator=(const host_image&) = delete;
  ~host_image() {
    if (own_ != MAP_FAILED) munmap(own_, bytes_);
  }

  /// For a mapping of so many bytes. Returns the start of the whole buffer.
  std::byte* open(std::size_t bytes) {
    if (lent_ != nullptr) return lent_;
    const std::lock_guard lock(mutex_);
    if (own_ == MAP_FAILED) {
      own_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    require(own_ != MAP_FAILED, CL_MAP_FAILURE);
    ++mappings_;
    bytes_used_ += bytes;
    return static_cast<std::byte*>(own_);
  }

  /// A buffer may be larger than the host's memory, and be mapped a part at a time.
  void close() {
    constexpr std::size_t most_kept = std::size_t{1} << 28;
    const std::lock_guard lock(mutex_);
    if (lent_ != nullptr || --mappings_ > 0 || std::min(bytes_used_, bytes_) <= most_kept) return;
    madvise(own_, bytes_, MADV_DONTNEED);
    bytes_used_ = 0;
  }

private:
  std::byte* lent_;
  std::size_t bytes_;
  std::mutex mutex_;
  void* own_ = MAP_FAILED;
  int mappings_ = 0;
  std::size_t bytes_used_ = 0;
};

} // namespace dcl::icd
