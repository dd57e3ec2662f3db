#include "runtime/devices/host_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <thread>

namespace dcl {

host_pages::~host_pages() {
  if (mapping_ != nullptr) munmap(mapping_, mapped_.size());
}

std::byte* host_pages::cover(span bytes) {
  // A multiple of any page size, and a margin for kernels that load a value which they then ignore.
  constexpr int64_t margin = int64_t{1} << 16;
  const span wanted = hull(mapped_, {(floor_div(bytes.begin + stagger_, margin) - 1) * margin,
                                     (floor_div(bytes.end + stagger_, margin) + 2) * margin});
  void* fresh =
      mmap(nullptr, wanted.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) throw std::bad_alloc();
  madvise(fresh, wanted.size(), MADV_HUGEPAGE);
  // A piece at a time, so that the old and the new memory are never both whole.
  constexpr int64_t piece = margin * 256;
  for (int64_t at = 0; at < mapped_.size(); at += piece) {
    const int64_t size = std::min(piece, mapped_.size() - at);
    std::memcpy(static_cast<std::byte*>(fresh) + (mapped_.begin - wanted.begin) + at, mapping_ + at,
                size);
    munmap(mapping_ + at, size);
  }
  mapping_ = static_cast<std::byte*>(fresh);
  mapped_ = wanted;
  return mapping_ + (bytes.begin + stagger_ - wanted.begin);
}

void copy_on_cores(int64_t cores, std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t worth_a_thread = 1 << 21;
  const std::size_t each = std::max<std::size_t>(worth_a_thread, bytes / cores + 1);
  std::vector<std::jthread> others;
  for (std::size_t at = each; at < bytes; at += each)
    others.emplace_back([=] { std::memcpy(to + at, from + at, std::min(each, bytes - at)); });
  std::memcpy(to, from, std::min(each, bytes));
}

} // namespace dcl
