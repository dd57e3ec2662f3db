#include "runtime/checkpoint/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "runtime/regions/blocks.hpp"
#include "runtime/regions/source.hpp"

namespace dcl {

void snapshot::begin(const std::filesystem::path& file, std::vector<saved_buffer> buffers) {
  file_.emplace(file, plain_file::access::write);
  buffers_ = std::move(buffers);
  shares_.assign(buffers_.size(), 0);
  current_ = 0;
  int64_t all = 0;
  int64_t largest_portion = portion_bytes;
  for (const saved_buffer& buffer : buffers_) {
    all += buffer.bytes();
    largest_portion = std::max(largest_portion, static_cast<int64_t>(buffer.element.bytes));
  }
  chunk_bytes_ = std::min(all, largest_portion);
}

std::byte* snapshot::room_for(std::size_t buffer, const region& elements) {
  const int64_t bytes = elements.count() * static_cast<int64_t>(buffers_[buffer].element.bytes);
  if (!chunks_.empty() && chunks_[current_].used + bytes > chunk_bytes_) {
    const bool may_grow = (std::ssize(chunks_) + 1) * chunk_bytes_ <= most_bytes_;
    current_ = may_grow ? current_ + 1 : (current_ + 1) % chunks_.size();
    if (current_ < chunks_.size()) write(chunks_[current_]);
  }
  if (current_ == chunks_.size()) chunks_.push_back({allocate_(chunk_bytes_)});
  chunk& filling = chunks_[current_];
  filling.contents.emplace_back(buffer, elements);
  return filling.memory.get() + std::exchange(filling.used, filling.used + bytes);
}

void snapshot::write(chunk& full) {
  const std::byte* packed = full.memory.get();
  for (const auto& held : full.contents) {
    const saved_buffer& buffer = buffers_[held.first];
    const auto element_bytes = static_cast<int64_t>(buffer.element.bytes);
    for_each_run(blocks_of(held.second), [&](span run) {
      const std::span bytes(packed, run.size() * element_bytes);
      shares_[held.first] ^= crc_share(bytes, buffer.bytes() - run.end * element_bytes);
      file_->write(buffer.offset + run.begin * element_bytes, bytes);
      packed += bytes.size();
    });
  }
  full.contents.clear();
  full.used = 0;
}

std::vector<std::uint32_t> snapshot::write_out() {
  for (chunk& next : chunks_) write(next);
  file_->sync();
  file_.reset();
  return shares_;
}

} // namespace dcl
