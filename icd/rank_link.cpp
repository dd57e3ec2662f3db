#include "icd/rank_link.hpp"

namespace dcl::icd {
namespace {

using to_ranks::byte_box;

/// The first rank passes a message on whole, so a long one would keep the others waiting.
constexpr std::size_t longest_message = 1 << 15;
constexpr std::int64_t most_bytes_in_message = 1 << 16;
constexpr std::int64_t most_bytes_shared = 1 << 28;

/// Halves two boxes alike until they have `most` bytes or fewer.
template <typename Visit>
void for_each_piece(byte_box a, byte_box b, std::int64_t most, const Visit& visit) {
  if (a.bytes() <= most) return visit(a, b);
  const int axis = a.counts[2] > 1 ? 2 : a.counts[1] > 1 ? 1 : 0;
  const std::int64_t all = a.counts[axis];
  // A row is divided at a multiple of any element's size that is a power of two.
  const std::int64_t half = axis == 0 ? most : all / 2;
  a.counts[axis] = b.counts[axis] = half;
  for_each_piece(a, b, most, visit);
  a.counts[axis] = b.counts[axis] = all - half;
  a.first += half * a.pitches[axis];
  b.first += half * b.pitches[axis];
  for_each_piece(a, b, most, visit);
}

/// Calls `visit(offset in the box's memory, offset when packed)`.
template <typename Visit>
void for_each_row(const byte_box& box, Visit visit) {
  for (std::int64_t row = 0; row < box.rows(); ++row) visit(box.start_of(row), row * box.counts[0]);
}

void pack(const std::byte* host, const byte_box& box, void* packed) {
  for_each_row(box, [&](std::int64_t at, std::int64_t to) {
    std::memcpy(static_cast<std::byte*>(packed) + to, host + at, box.counts[0]);
  });
}

} // namespace

void rank_link::tell(const to_ranks::request& request) {
  are_ranks_idle_ = false;
  save(unsent_, request);
  if (unsent_.size() >= longest_message) flush();
}

void rank_link::flush() {
  if (unsent_.empty()) return;
  const bool has_gone = ranks_.send(unsent_);
  unsent_.clear();
  require(has_gone, CL_OUT_OF_RESOURCES);
}

std::string rank_link::answer() {
  flush();
  std::optional<std::string> message = ranks_.receive();
  require(message.has_value(), CL_OUT_OF_RESOURCES);
  return *std::move(message);
}

void rank_link::finish() {
  if (!are_ranks_idle_) are_ranks_idle_ = ask(to_ranks::finish{});
}

to_ranks::join::answer rank_link::join() { return ask(to_ranks::join{window_.offer()}); }

void rank_link::read(to_ranks::memory_id id, const byte_box& box, std::byte* host,
                     const byte_box& on_host) {
  for_each_piece(box, on_host, window_.offer().bytes,
                 [&](const byte_box& from, const byte_box& to) {
                   are_ranks_idle_ = ask(to_ranks::read{id, from});
                   for_each_row(to, [&](std::int64_t at, std::int64_t packed) {
                     std::memcpy(host + at, window_.data() + packed, to.counts[0]);
                   });
                 });
}

void rank_link::write(to_ranks::memory_id id, const byte_box& box, const std::byte* host,
                      const byte_box& on_host) {
  for_each_piece(box, on_host, most_bytes_shared, [&](const byte_box& to, const byte_box& from) {
    if (to.bytes() <= most_bytes_in_message) {
      std::string values(to.bytes(), '\0');
      pack(host, from, values.data());
      return tell(to_ranks::write{id, to, std::move(values)});
    }
    const protocol::shared_memory values(to.bytes());
    from.end() - from.first == from.bytes() ? values.fill_from(host + from.first)
                                            : pack(host, from, values.data());
    require(ask(to_ranks::write_shared{id, to, values.offer()}), CL_OUT_OF_RESOURCES);
  });
}

} // namespace dcl::icd
