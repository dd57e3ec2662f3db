#include "runtime/platform/cuda_driver/address_range.hpp"

#include <map>

#include "core/arithmetic.hpp"
#include "runtime/planning/planner/held_layout.hpp"
#include "runtime/platform/cuda_driver/memory.hpp"

namespace dcl::cuda_driver {
namespace {

/// By the buffer's byte at which each starts.
using page_blocks = std::map<std::int64_t, std::shared_ptr<const page_block>>;

/// The addresses that stand for a span of a buffer's bytes, and what is mapped there.
class reservation : public backend::handle {
public:
  reservation(const context& in, span bytes) : bytes(bytes), in_(in) {
    check(in.enter().reserve_addresses(&start_, bytes.size(), 0, 0, 0), "reserving addresses");
  }
  ~reservation() override {
    const driver_api& api = in_.enter();
    api.synchronize_context();
    for (const auto& [byte, block] : mapped_) api.unmap(address_of(byte), block->bytes);
    api.free_addresses(start_, bytes.size());
  }

  [[nodiscard]] device_address address_of(std::int64_t byte) const {
    return start_ + (byte - bytes.begin);
  }

  /// Changes only the mappings that differ.
  void map_just(const page_blocks& wanted) {
    constexpr const char* doing = "mapping memory";
    const driver_api& api = in_.enter();
    std::erase_if(mapped_, [&](const auto& old) {
      const auto same = wanted.find(old.first);
      if (same != wanted.end() && same->second == old.second) return false;
      check(api.unmap(address_of(old.first), old.second->bytes), doing);
      return true;
    });
    const page_access access{{.ordinal = in_.ordinal}};
    for (const auto& [byte, block] : wanted) {
      if (mapped_.contains(byte)) continue;
      check(api.map(address_of(byte), block->bytes, 0, block->pages, 0), doing);
      mapped_[byte] = block;
      check(api.allow_access(address_of(byte), block->bytes, &access, 1), doing);
    }
  }

  const span bytes;

private:
  context in_;
  device_address start_ = 0;
  page_blocks mapped_;
};

class mapped_range final : public backend::address_range {
public:
  explicit mapped_range(std::shared_ptr<const page_block> padding)
      : padding_(std::move(padding)), page_(padding_->bytes) {}

  backend::memory_ptr cover(span bytes, std::span<const span> used) override {
    const std::vector<span> added = add_blocks(planner::pages_under(used, page_));
    reserve(bytes);
    reserved_->map_just(with_padding());
    // The default stream waits for none of dcl's.
    const driver_api& api = padding_->in.enter();
    for (const span run : added)
      check(api.fill_bytes(reserved_->address_of(run.begin), 0, run.size(), nullptr), "clearing");
    check(api.synchronize_stream(nullptr), "clearing");
    return std::make_unique<memory>(reserved_->address_of(bytes.begin), reserved_);
  }

private:
  /// Returns the pages that had no block.
  std::vector<span> add_blocks(const std::vector<span>& wanted) {
    std::vector<span> lacking;
    for (span rest : wanted) {
      auto next = blocks_.upper_bound(rest.begin);
      if (next != blocks_.begin()) --next;
      for (; next != blocks_.end() && next->first < rest.end; ++next) {
        if (next->first > rest.begin) lacking.push_back({rest.begin, next->first});
        rest.begin = std::max(rest.begin, next->first + next->second->bytes);
      }
      if (rest.begin < rest.end) lacking.push_back(rest);
    }
    for (const span run : lacking)
      blocks_[run.begin] = std::make_shared<page_block>(padding_->in, run.size());
    return lacking;
  }

  /// A span that has outgrown its addresses gets room on both sides, so that it seldom moves.
  void reserve(span bytes) {
    const auto padded = [&](std::int64_t room) {
      return span{(floor_div(bytes.begin - room, page_) - 1) * page_,
                  (floor_div(bytes.end + room - 1, page_) + 2) * page_};
    };
    if (reserved_ && reserved_->bytes.covers(padded(0))) return;
    reserved_ = std::make_shared<reservation>(padding_->in, padded(reserved_ ? bytes.size() : 0));
  }

  [[nodiscard]] page_blocks with_padding() const {
    page_blocks all = blocks_;
    std::int64_t last_end = INT64_MIN;
    for (const auto& [byte, block] : blocks_) {
      if (last_end != byte) all.try_emplace(byte - page_, padding_);
      last_end = byte + block->bytes;
      all.try_emplace(last_end, padding_);
    }
    return all;
  }

  std::shared_ptr<const page_block> padding_;
  std::int64_t page_;
  page_blocks blocks_;
  std::shared_ptr<reservation> reserved_;
};

} // namespace

page_block::page_block(const context& in, std::int64_t bytes) : in(in), bytes(bytes) {
  const page_properties properties{.location = {.ordinal = in.ordinal}};
  check(in.enter().create_pages(&pages, bytes, &properties, 0), "allocating");
}

page_block::~page_block() { in.enter().release_pages(pages); }

std::unique_ptr<backend::address_range> make_address_range(
    std::shared_ptr<const page_block> padding) {
  return std::make_unique<mapped_range>(std::move(padding));
}

} // namespace dcl::cuda_driver
