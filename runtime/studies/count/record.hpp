// The layout of the buffer in which a counting kernel leaves its counts.
#pragma once

#include <span>

#include "dcl/plan/counting.hpp"
#include "runtime/studies/count/count_library.hpp"

namespace dcl::count {

constexpr std::size_t warp_items = 32;

/// Where things lie, in words.
struct record_layout {
  const counting_kernel& kernel;
  std::size_t group_items = 0;
  std::size_t recorded_groups = 0;
  std::size_t traced_groups = 0;

  [[nodiscard]] std::size_t sites() const { return kernel.accesses.size() + kernel.watched.size(); }
  [[nodiscard]] std::size_t trace_words() const {
    return sites() * count_record::traced_visits * count_record::visit_words;
  }
  [[nodiscard]] std::size_t row_of(std::size_t item) const {
    return count_record::sketches * count_record::sketch_words + item * kernel.blocks.size();
  }
  [[nodiscard]] std::size_t trace_of(std::size_t item) const {
    return row_of(recorded_groups * group_items) + item * trace_words();
  }
  [[nodiscard]] std::size_t words() const { return trace_of(traced_groups * group_items); }
};

struct record : record_layout {
  std::span<const std::uint32_t> contents;

  [[nodiscard]] double visits(std::size_t item, std::size_t block) const {
    return contents[row_of(item) + block];
  }
  /// Its last word is 0 if the work-item made no such visit.
  [[nodiscard]] std::span<const std::uint32_t> traced(std::size_t item, std::size_t site,
                                                      std::size_t visit) const {
    using namespace count_record;
    return contents.subspan(trace_of(item) + (site * traced_visits + visit) * visit_words,
                            visit_words);
  }

  /// Calls `visit` with the first work-item of each warp of the first groups, and the end.
  template <typename Visit>
  void for_each_warp(std::size_t groups, Visit visit) const {
    for (std::size_t start = 0; start < groups * group_items; start += group_items) {
      for (std::size_t lane = 0; lane < group_items; lane += warp_items)
        visit(start + lane, start + std::min(lane + warp_items, group_items));
    }
  }
};

} // namespace dcl::count
