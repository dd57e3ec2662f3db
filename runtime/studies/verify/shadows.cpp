#include "runtime/studies/verify/shadows.hpp"

#include <utility>

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/studies/verify/checked_launch.hpp"

namespace dcl::verify {

backend::memory& shadows::of(kind wanted, std::size_t place, int64_t bytes) {
  held& own = held_[{wanted, place}];
  bytes = std::max<int64_t>(bytes, sizeof(int64_t));
  if (bytes <= own.bytes) return *own.memory;
  const backend::device_info& info = device_.info();
  bytes_ += bytes - own.bytes;
  if (bytes > info.largest_allocation || bytes_of_job + bytes_ > info.memory_bytes) {
    throw run_error(fmt::format(
        "the checks need {} beside the job's own {}, and {} of it in one piece, which is more "
        "than the device {} has\nVerify a smaller case, with --set.",
        byte_size(static_cast<double>(bytes_)), byte_size(static_cast<double>(bytes_of_job)),
        byte_size(static_cast<double>(bytes)), info.name));
  }
  own = {};
  own = {device_.allocate(bytes), bytes};
  clear(*own.memory, {0, bytes});
  return *own.memory;
}

std::uint32_t shadows::take_tags(int64_t groups) {
  constexpr int64_t tags = int64_t{1} << tag_bits;
  if (groups >= tags) {
    throw input_error(fmt::format(
        "a launch of {} work-groups is too large to verify, as the limit is {}\nVerify a smaller "
        "case, with --set.",
        groups, tags - 1));
  }
  if (next_tag_ + groups > tags) {
    for (const auto& [key, own] : held_) clear(*own.memory, {0, own.bytes});
    next_tag_ = 1;
  }
  return std::exchange(next_tag_, next_tag_ + groups);
}

void shadows::clear(backend::memory& memory, span bytes) const {
  device_.clear(memory, bytes.begin, bytes.size());
}

std::vector<std::byte> shadows::read(const backend::memory& memory, span bytes) const {
  std::vector<std::byte> all(bytes.size());
  device_.read(all, memory, bytes.begin);
  return all;
}

} // namespace dcl::verify
