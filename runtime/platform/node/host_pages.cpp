#include "runtime/platform/node/host_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <thread>

namespace dcl::node {

namespace {

/// A multiple of any page size, and a margin for kernels that load a value which they then ignore.
constexpr int64_t margin = int64_t{1} << 16;
/// How many margins lie at each end of a compact buffer. Its kernels reach round rings and across
/// planes, and so stray further. They cost only addresses, as they get no huge pages.
constexpr int64_t compact_margins = 64;

/// A huge page is committed whole, so one that lies partly in a gap is ruled out.
void ask_for_huge_pages(std::byte* mapping, span mapped, const planner::byte_runs& used) {
  madvise(mapping, mapped.size(), used.size() == 1 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  constexpr int64_t least_bytes = int64_t{1} << 21;
  // Each call splits the mapping, and a process may have only some tens of thousands.
  int calls_left = used.size() == 1 ? 0 : 256;
  for (const span run : used) {
    const span inner{(run.begin / margin + 1) * margin, run.end / margin * margin};
    if (inner.size() >= least_bytes && calls_left-- > 0)
      madvise(mapping + (inner.begin - mapped.begin), inner.size(), MADV_HUGEPAGE);
  }
}

} // namespace

host_pages::~host_pages() {
  if (mapping_ != nullptr) munmap(mapping_, mapped_.size());
}

std::byte* host_pages::cover(span bytes, const planner::byte_runs& used) {
  const int64_t margins = used.size() > 1 ? compact_margins : 1;
  const span wanted =
      hull(mapped_, {(floor_div(bytes.begin + stagger_, margin) - margins) * margin,
                     (floor_div(bytes.end + stagger_, margin) + 1 + margins) * margin});
  void* fresh =
      wanted == mapped_
          ? mapping_
          : mmap(nullptr, wanted.size(), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | (used.size() > 1 ? MAP_NORESERVE : 0), -1, 0);
  if (fresh == MAP_FAILED) throw std::bad_alloc();
  planner::byte_runs staggered = used;
  for (span& run : staggered) run = {run.begin + stagger_, run.end + stagger_};
  ask_for_huge_pages(static_cast<std::byte*>(fresh), wanted, staggered);
  if (!planner::covers(staggered, used_)) free_gaps(staggered);
  if (fresh != mapping_) move_to(static_cast<std::byte*>(fresh), wanted);
  used_ = std::move(staggered);
  return mapping_ + (bytes.begin + stagger_ - wanted.begin);
}

void host_pages::free_gaps(const planner::byte_runs& kept) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  planner::byte_runs gaps{mapped_};
  for (const span pages : planner::pages_under(kept, page)) {
    gaps.back().end = pages.begin;
    gaps.push_back({pages.end, mapped_.end});
  }
  std::erase_if(gaps, [](span gap) { return gap.begin >= gap.end; });
  for (const span gap : planner::common_runs(gaps, planner::pages_under(used_, page)))
    madvise(mapping_ + (gap.begin - mapped_.begin), gap.size(), MADV_DONTNEED);
  used_ = planner::common_runs(used_, kept);
}

/// A piece at a time, so that the old and the new memory are never both whole.
void host_pages::move_to(std::byte* fresh, span wanted) {
  constexpr int64_t piece = margin * 16;
  int64_t freed = mapped_.begin;
  const auto free_up_to = [&](int64_t end) {
    if (end > freed) munmap(mapping_ + (freed - mapped_.begin), end - freed);
    freed = std::max(freed, end);
  };
  for (const span run : used_) {
    for (int64_t at = run.begin; at < run.end; at += piece) {
      const int64_t end = std::min(at + piece, run.end);
      std::memcpy(fresh + (at - wanted.begin), mapping_ + (at - mapped_.begin), end - at);
      free_up_to(end / margin * margin);
    }
  }
  free_up_to(mapped_.end);
  mapping_ = fresh;
  mapped_ = wanted;
}

void copy_on_cores(int64_t cores, std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t worth_a_thread = 1 << 21;
  const std::size_t each = std::max<std::size_t>(worth_a_thread, bytes / cores + 1);
  std::vector<std::jthread> others;
  for (std::size_t at = each; at < bytes; at += each)
    others.emplace_back([=] { std::memcpy(to + at, from + at, std::min(each, bytes - at)); });
  std::memcpy(to, from, std::min(each, bytes));
}

} // namespace dcl::node
