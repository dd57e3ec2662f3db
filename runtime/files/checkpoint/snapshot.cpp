#include "runtime/files/checkpoint/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "runtime/planning/regions/blocks.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::checkpoint {

snapshot::snapshot(allocator allocate, int64_t most_bytes, const std::vector<saved_buffer>& buffers)
    : allocate_(std::move(allocate)), most_bytes_(most_bytes) {
  int64_t largest_portion = regions::portion_bytes;
  for (const saved_buffer& buffer : buffers)
    largest_portion = std::max(largest_portion, static_cast<int64_t>(buffer.element.bytes));
  chunk_bytes_ = std::clamp<int64_t>(bytes_of(buffers), 1, largest_portion);
}

void snapshot::prepare(int64_t bytes) {
  if (!std::exchange(needs_preparing_, false)) return;
  const int64_t count = std::min(bytes + chunk_bytes_ - 1, most_bytes_) / chunk_bytes_;
  prepared_ = std::async(std::launch::async, [this, count] {
    std::vector<chunk> made(count);
    for (chunk& next : made) next.memory = allocate_(chunk_bytes_);
    return made;
  });
}

bool snapshot::is_preparing() const { return prepared_.valid() && !is_ready(prepared_); }

void snapshot::begin(const std::filesystem::path& file, std::vector<saved_buffer> buffers,
                     bool is_last) {
  needs_preparing_ = false;
  if (prepared_.valid()) chunks_ = prepared_.get();
  if (is_last) most_bytes_ = 0;
  file_.emplace(file, io::plain_file::access::write_share);
  buffers_ = std::move(buffers);
  shares_.assign(buffers_.size(), 0);
  current_ = 0;
}

std::byte* snapshot::room_for(std::size_t buffer, const regions::region& elements) {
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
    regions::for_each_run(blocks_of(held.second), [&](span run) {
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

} // namespace dcl::checkpoint
