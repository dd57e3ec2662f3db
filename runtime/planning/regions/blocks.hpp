// A region as the strided copies that move it. Packed data is always in ascending order of element,
// so two ranks agree on it however each holds the region.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/planning/regions/region.hpp"

namespace dcl::regions {

/// `runs` runs of `length` elements, each `stride` after the last.
struct block {
  int64_t begin = 0;
  int64_t length = 0;
  int64_t stride = 0;
  int64_t runs = 1;

  [[nodiscard]] int64_t count() const { return length * runs; }
  [[nodiscard]] span run(int64_t i) const {
    return {begin + i * stride, begin + i * stride + length};
  }
};

std::vector<block> blocks_of(const region& elements);

/// Calls `visit(span)` for each run, in ascending order.
template <typename Visit>
void for_each_run(const std::vector<block>& blocks, Visit&& visit) {
  for (const block& part : blocks) {
    for (int64_t i = 0; i < part.runs; ++i) visit(part.run(i));
  }
}

/// Calls `visit(region)` for consecutive parts, none of which spans over `most` elements.
template <typename Visit>
void for_each_portion(const region& elements, int64_t most, Visit&& visit) {
  for (int64_t at = elements.bounds().begin; at < elements.bounds().end;
       at = elements.first_from(at + most)) {
    visit(elements.clipped({at, at + most}));
  }
}

/// Host memory in which element `first` of a buffer lies at `data`, and the next ones after it.
struct host_view {
  std::byte* data = nullptr;
  int64_t first = 0;
  std::size_t element_bytes = 0;

  [[nodiscard]] std::byte* at(int64_t element) const {
    return data + (element - first) * static_cast<int64_t>(element_bytes);
  }
};

void pack(const host_view& from, const std::vector<block>& blocks, std::byte* packed);
void unpack(const std::byte* packed, const std::vector<block>& blocks, const host_view& to);

} // namespace dcl::regions
