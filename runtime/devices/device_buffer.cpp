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

void device_buffer::cover(span elements, int64_t spare_bytes) {
  const span wider = hull(held_, elements);
  const int64_t shift = shift_for(wider, element_bytes_);
  const int64_t size = bytes_to_hold(wider, element_bytes_);
  if (!held_.empty()) device_.finish();
  if (device_.info().works_in_host_memory) {
    memory_ = cl::Buffer();
    if (!pages_) pages_.emplace(number_ % 16);
    std::byte* data = pages_->cover({shift, shift + size});
    view_ = {data + (wider.begin * static_cast<int64_t>(element_bytes_) - shift), wider.begin,
             element_bytes_};
    adopt(device_.allocate(size, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, data));
  } else {
    const cl::Buffer old = !held_.empty() && bytes() <= spare_bytes ? memory_ : cl::Buffer();
    std::vector<std::byte> kept(old() == nullptr ? bytes() : 0);
    const cl::CommandQueue& queue = device_.queue();
    if (!kept.empty())
      check(queue.enqueueReadBuffer(memory_, CL_TRUE, 0, kept.size(), kept.data()),
            "widening a buffer");
    memory_ = cl::Buffer();
    adopt(device_.allocate(size));
    check(size % 4 == 0 ? queue.enqueueFillBuffer(memory_, cl_uint{0}, 0, size)
                        : queue.enqueueFillBuffer(memory_, cl_uchar{0}, 0, size),
          "clearing a buffer");
    if (!kept.empty())
      check(queue.enqueueWriteBuffer(memory_, CL_TRUE, shift_ - shift, kept.size(), kept.data()),
            "widening a buffer");
    if (old() != nullptr) {
      check(queue.enqueueCopyBuffer(old, memory_, 0, shift_ - shift, bytes()), "widening a buffer");
      device_.finish();
    }
  }
  held_ = wider;
  shift_ = shift;
}

void device_buffer::release() {
  if (!held_.empty()) device_.finish();
  adopt(device_.allocate(1));
  view_.reset();
  pages_.reset();
  held_ = {};
  shift_ = 0;
}

} // namespace dcl
