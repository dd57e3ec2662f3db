#include "runtime/devices/device_buffer.hpp"

namespace dcl {

device_buffer::device_buffer(device& owner, std::size_t element_bytes, int number)
    : device_(owner), element_bytes_(element_bytes), number_(number) {
  release();
}

void device_buffer::adopt(cl::Buffer memory) {
  static std::uint64_t last_generation = 0;
  memory_ = std::move(memory);
  generation_ = ++last_generation;
}

void device_buffer::cover(const held_layout& wider, int64_t spare_bytes) {
  if (!layout_.runs.empty()) device_.finish();
  device_.info().works_in_host_memory ? cover_in_host_memory(wider)
                                      : cover_on_device(wider, spare_bytes);
  set_layout(wider);
}

void device_buffer::set_layout(const held_layout& layout) {
  memory_tally& all = *device_.memory;
  all.bytes += layout.bytes - layout_.bytes;
  all.peak_bytes = std::max(all.peak_bytes, all.bytes);
  layout_ = layout;
}

void device_buffer::cover_in_host_memory(const held_layout& wider) {
  memory_ = cl::Buffer();
  if (!pages_) pages_ = std::make_unique<host_pages>(stagger_of(number_));
  std::byte* data = pages_->cover({wider.shift, wider.shift + wider.reserved_bytes}, wider.runs);
  const int64_t first = wider.runs.front().begin;
  view_ = {data + wider.place_of(first), first / static_cast<int64_t>(element_bytes_),
           element_bytes_};
  // The driver gives kernels this very address, so they can reach more than it would allocate.
  adopt(device_.allocate(std::min(wider.reserved_bytes, device_.info().largest_allocation),
                         CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, data));
}

void device_buffer::cover_on_device(const held_layout& wider, int64_t spare_bytes) {
  constexpr const char* doing = "widening a buffer";
  const cl::CommandQueue& queue = device_.queue();
  const cl::Buffer old = layout_.bytes <= spare_bytes ? memory_ : cl::Buffer();
  std::vector<std::byte> kept(old() == nullptr ? layout_.bytes : 0);
  if (!kept.empty())
    check(queue.enqueueReadBuffer(memory_, CL_TRUE, 0, kept.size(), kept.data()), doing);
  memory_ = cl::Buffer();
  adopt(device_.allocate(wider.bytes));
  check(wider.bytes % 4 == 0 ? queue.enqueueFillBuffer(memory_, cl_uint{0}, 0, wider.bytes)
                             : queue.enqueueFillBuffer(memory_, cl_uchar{0}, 0, wider.bytes),
        "clearing a buffer");
  for (const span run : layout_.runs) {
    const int64_t from = layout_.place_of(run.begin);
    const int64_t to = wider.place_of(run.begin);
    check(kept.empty() ? queue.enqueueCopyBuffer(old, memory_, from, to, run.size())
                       : queue.enqueueWriteBuffer(memory_, CL_FALSE, to, run.size(), &kept[from]),
          doing);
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
  const held_layout& theirs = origin.layout_;
  if (theirs.runs.empty()) return;
  if (layout_ != theirs && (theirs.runs.size() > 1 || !covers(layout_.runs, theirs.runs))) {
    release();
    cover(theirs);
  }
  if (view_) {
    device_.finish();
    for (const span run : theirs.runs) {
      const auto at = [&](const device_buffer& in) {
        return in.view_->data + (run.begin - in.layout_.runs.front().begin);
      };
      copy_on_cores(device_.info().compute_units, at(*this), at(origin), run.size());
    }
    return;
  }
  const span run = theirs.runs.front();
  check(layout_ == theirs
            ? device_.queue().enqueueCopyBuffer(origin.memory_, memory_, 0, 0, theirs.bytes)
            : device_.queue().enqueueCopyBuffer(origin.memory_, memory_, theirs.place_of(run.begin),
                                                layout_.place_of(run.begin), run.size()),
        "copying a buffer");
}

void device_buffer::swap(device_buffer& other) noexcept {
  std::swap(layout_, other.layout_);
  std::swap(generation_, other.generation_);
  std::swap(pages_, other.pages_);
  std::swap(view_, other.view_);
  std::swap(memory_(), other.memory_());
}

} // namespace dcl
