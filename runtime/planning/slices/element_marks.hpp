// The union of very many short runs of elements, which come in any order.
#pragma once

#include <array>
#include <unordered_map>
#include <utility>

#include "runtime/planning/regions/region.hpp"

namespace dcl::slices {

/// It has a bit for each element of the pages that are touched.
class element_marks {
public:
  /// A longer run is better kept as a span.
  static constexpr int64_t longest_run = 1 << 10;

  /// No element is negative.
  void mark(span run) {
    for (auto at = static_cast<std::uint64_t>(run.begin); std::cmp_less(at, run.end);) {
      if (std::cmp_not_equal(at / page_elements, last_number_)) {
        last_number_ = static_cast<int64_t>(at / page_elements);
        last_ = &pages_[last_number_];
      }
      const std::uint64_t count = std::min(run.end - at, 64 - at % 64);
      (*last_)[at % page_elements / 64] |= ~std::uint64_t{0} >> (64 - count) << at % 64;
      at += count;
    }
  }

  [[nodiscard]] regions::region marked() const;

private:
  static constexpr int64_t page_elements = 1 << 12;
  using page = std::array<std::uint64_t, page_elements / 64>;

  std::unordered_map<int64_t, page> pages_;
  int64_t last_number_ = -1;
  page* last_ = nullptr;
};

} // namespace dcl::slices
