#include "runtime/execution/device/device_buffer.hpp"

namespace dcl::device {

device_buffer::device_buffer(device_context& owner, type element, int number)
    : device_(owner), element_(std::move(element)), number_(number) {
  release();
}

void device_buffer::adopt(backend::memory_ptr memory) {
  static std::uint64_t last_generation = 0;
  memory_ = std::move(memory);
  generation_ = ++last_generation;
}

void device_buffer::cover(const planner::held_layout& wider, int64_t spare_bytes) {
  if (!layout_.runs.empty()) device_.finish();
  device_.can().host_addressable ? cover_in_host_memory(wider)
                                 : cover_on_device(wider, spare_bytes);
  set_layout(wider);
}

void device_buffer::set_layout(const planner::held_layout& layout) {
  memory_tally& all = *device_.memory;
  all.bytes += layout.bytes - layout_.bytes;
  all.peak_bytes = std::max(all.peak_bytes, all.bytes);
  layout_ = layout;
}

void device_buffer::cover_in_host_memory(const planner::held_layout& wider) {
  memory_.reset();
  if (!pages_) pages_ = std::make_unique<node::host_pages>(planner::stagger_of(number_));
  std::byte* data = pages_->cover({wider.shift, wider.shift + wider.reserved_bytes}, wider.runs);
  const int64_t first = wider.runs.front().begin;
  view_ = {data + wider.stored_offset_of(first), first / static_cast<int64_t>(element_.bytes),
           element_.bytes};
  adopt(device_.driver().wrap_host_memory({data, static_cast<std::size_t>(wider.reserved_bytes)}));
}

void device_buffer::cover_on_device(const planner::held_layout& wider, int64_t spare_bytes) {
  const backend::memory_ptr old = layout_.bytes <= spare_bytes ? std::move(memory_) : nullptr;
  std::vector<std::byte> kept(old ? 0 : layout_.bytes);
  if (!kept.empty()) device_.read(kept, *memory_);
  memory_.reset();
  adopt(device_.allocate(wider.bytes));
  device_.clear(*memory_, 0, wider.bytes);
  for (const span run : layout_.runs) {
    const int64_t from = layout_.stored_offset_of(run.begin);
    const int64_t to = wider.stored_offset_of(run.begin);
    old ? device_.stream().copy(*memory_, to, *old, from, run.size())
        : device_.stream().upload(*memory_, to, std::span(kept).subspan(from, run.size()), nullptr);
  }
  if (!layout_.runs.empty()) device_.finish();
}

void device_buffer::release() {
  if (!layout_.runs.empty()) device_.finish();
  adopt(device_.allocate(1));
  view_.reset();
  pages_.reset();
  set_layout({});
}

void device_buffer::copy_from(const device_buffer& origin) {
  const planner::held_layout& theirs = origin.layout_;
  if (theirs.runs.empty()) return;
  if (layout_ != theirs &&
      (theirs.runs.size() > 1 || !planner::covers(layout_.runs, theirs.runs))) {
    release();
    cover(theirs);
  }
  if (view_) {
    device_.finish();
    for (const span run : theirs.runs) {
      const auto at = [&](const device_buffer& in) {
        return in.view_->data + (run.begin - in.layout_.runs.front().begin);
      };
      node::copy_on_cores(device_.info().compute_units, at(*this), at(origin), run.size());
    }
    return;
  }
  if (layout_ == theirs)
    return device_.stream().copy(*memory_, 0, *origin.memory_, 0, theirs.bytes);
  const span run = theirs.runs.front();
  device_.stream().copy(*memory_, layout_.stored_offset_of(run.begin), *origin.memory_,
                        theirs.stored_offset_of(run.begin), run.size());
}

void device_buffer::swap(device_buffer& other) noexcept {
  std::swap(layout_, other.layout_);
  std::swap(generation_, other.generation_);
  std::swap(pages_, other.pages_);
  std::swap(view_, other.view_);
  std::swap(memory_, other.memory_);
}

} // namespace dcl::device
