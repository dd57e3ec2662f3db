#include "runtime/execution/device/staging.hpp"

namespace dcl::device {
namespace {

std::size_t with_room_to_grow(std::size_t bytes, std::size_t capacity) {
  return std::max({bytes, capacity + capacity / 4, std::size_t{1} << 16});
}

} // namespace

void host_staging::grow(device_context& near, std::size_t bytes) {
  near.finish();
  data_.reset();
  capacity_ = with_room_to_grow(bytes, capacity_);
  constexpr int64_t most_pinned = int64_t{1} << 32;
  if (near.can().host_addressable ||
      static_cast<int64_t>(capacity_) > std::min(most_pinned, near.info().largest_allocation)) {
    const auto pageable = std::make_shared<std::vector<std::byte>>(capacity_);
    data_ = {pageable, pageable->data()};
  } else {
    data_ = near.driver().allocate_pinned(capacity_);
  }
}

backend::memory& pinned_results::on(device_context& near) {
  if (!data_) {
    data_ = near.driver().allocate_pinned(bytes);
    on_device_ = near.driver().wrap_host_memory({data_.get(), bytes});
  }
  return *on_device_;
}

const std::byte* pinned_results::awaited(device_context& near) const {
  near.finish();
  return data_.get();
}

void device_staging::reserve(const device_context& on, std::size_t bytes) {
  if (bytes <= capacity_) return;
  memory_.reset();
  const auto most = static_cast<std::size_t>(on.info().largest_allocation);
  capacity_ = std::max(bytes, std::min(with_room_to_grow(bytes, capacity_), most));
  memory_ = on.allocate(capacity_);
}

} // namespace dcl::device
