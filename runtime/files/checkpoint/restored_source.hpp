// A buffer's values in a checkpoint, which workers read as they need them.
#pragma once

#include <memory>

#include "runtime/files/io/plain_file.hpp"
#include "runtime/planning/regions/blocks.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::checkpoint {

class restored_source final : public regions::value_source {
public:
  explicit restored_source(std::size_t element_bytes) : element_bytes_(element_bytes) {}

  /// Elements that still come from here have the same values in every later checkpoint, so it can
  /// move on before its file is removed.
  void read_from(std::shared_ptr<const io::plain_file> file, int64_t offset) {
    file_ = std::move(file);
    offset_ = offset;
  }

  void produce(const regions::region& elements, std::byte* packed) override {
    const auto bytes = static_cast<int64_t>(element_bytes_);
    const std::vector<regions::block> blocks = blocks_of(elements);
    const span all = elements.bounds();
    int64_t runs = 0;
    for (const regions::block& part : blocks) runs += part.runs;
    // A call costs as much as copying this many bytes.
    constexpr int64_t widest_gap = 4096;
    if (runs > 1 && (all.size() - elements.count()) * bytes < runs * widest_gap) {
      std::vector<std::byte> with_gaps(all.size() * bytes);
      file_->read(offset_ + all.begin * bytes, with_gaps);
      return regions::pack({with_gaps.data(), all.begin, element_bytes_}, blocks, packed);
    }
    regions::for_each_run(blocks, [&](span run) {
      file_->read(offset_ + run.begin * bytes, {packed, run.size() * element_bytes_});
      packed += run.size() * bytes;
    });
  }

private:
  std::size_t element_bytes_;
  std::shared_ptr<const io::plain_file> file_;
  int64_t offset_ = 0;
};

} // namespace dcl::checkpoint
