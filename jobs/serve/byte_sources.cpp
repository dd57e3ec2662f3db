#include "jobs/serve/byte_sources.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/planning/regions/blocks.hpp"
#include "runtime/planning/regions/packed_source.hpp"
#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::serve {
namespace {

class pattern_source final : public regions::value_source {
public:
  explicit pattern_source(const std::string& pattern) : period_(std::ssize(pattern)) {
    while (std::ssize(repeats_) < longest_copy + period_) repeats_ += pattern;
  }

  void produce(const regions::region& wanted, std::byte* to) override {
    regions::for_each_run(blocks_of(wanted), [&](span run) {
      for (int64_t at = run.begin; at < run.end; at += longest_copy) {
        const int64_t length = std::min(longest_copy, run.end - at);
        std::memcpy(std::exchange(to, to + length), &repeats_[at % period_], length);
      }
    });
  }

  [[nodiscard]] int64_t period() const { return period_; }

private:
  static constexpr int64_t longest_copy = 4096;
  int64_t period_;
  std::string repeats_;
};

class element_source final : public regions::value_source {
public:
  element_source(element_grid grid, std::shared_ptr<regions::value_source> bytes)
      : grid_(grid), bytes_(std::move(bytes)) {}

  void produce(const regions::region& elements, std::byte* packed) override {
    bytes_->produce(grid_.bytes_of(elements), packed);
  }

private:
  element_grid grid_;
  std::shared_ptr<regions::value_source> bytes_;
};

/// `inset` is added to each run's start and taken from its end, before they are rounded outwards.
regions::region elements_of(const element_grid& grid, const regions::region& bytes, int64_t inset) {
  regions::region_union all;
  for (const regions::block& runs : blocks_of(bytes.shifted(-grid.origin))) {
    const bool are_alike = runs.stride % grid.each == 0;
    for (int64_t i = 0; i < (are_alike ? 1 : runs.runs); ++i) {
      const span run = runs.run(i);
      const span elements{floor_div(run.begin + inset, grid.each),
                          -floor_div(inset - run.end, grid.each)};
      if (elements.begin < elements.end)
        all.add(
            regions::region(elements).repeated(runs.stride / grid.each, are_alike ? runs.runs : 1));
    }
  }
  return all.finish();
}

} // namespace

regions::region bytes_in(const to_ranks::byte_box& box) {
  return regions::region(span{box.first, box.first + box.counts[0]})
      .repeated(box.pitches[1], box.counts[1])
      .repeated(box.pitches[2], box.counts[2]);
}

std::shared_ptr<regions::value_source> written_bytes(regions::region bytes,
                                                     std::shared_ptr<const std::byte> packed) {
  return std::make_shared<regions::packed_source>(std::move(bytes), 1, std::move(packed));
}

std::shared_ptr<regions::value_source> repeated_bytes(const std::string& pattern) {
  return std::make_shared<pattern_source>(pattern);
}

regions::region element_grid::bytes_of(const regions::region& elements) const {
  return product(elements, span{0, each}, each).shifted(origin);
}

regions::region element_grid::elements_overlapping(const regions::region& bytes) const {
  return elements_of(*this, bytes, 0);
}

regions::region element_grid::elements_within(const regions::region& bytes) const {
  return elements_of(*this, bytes, each - 1);
}

std::shared_ptr<regions::value_source> element_grid::elements_from(
    std::shared_ptr<regions::value_source> bytes) const {
  const auto* pattern = dynamic_cast<const pattern_source*>(bytes.get());
  if (pattern == nullptr || each % pattern->period() != 0)
    return std::make_shared<element_source>(*this, std::move(bytes));
  // A device fills those by itself.
  std::vector<std::byte> element(each);
  bytes->produce(span{origin, origin + each}, element.data());
  return std::make_shared<regions::constant_source>(std::move(element));
}

} // namespace dcl::serve
