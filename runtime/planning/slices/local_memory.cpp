#include "runtime/planning/slices/local_memory.hpp"

#include "runtime/planning/slices/slice_arithmetic.hpp"

namespace dcl::slices {

local_memory::local_memory(const std::vector<int64_t>& slot_bytes) {
  for (const int64_t bytes : slot_bytes) arrays_.push_back({bytes});
}

local_memory::slot* local_memory::slots_of(const access& made) {
  constexpr int64_t largest_array = 1 << 18;
  auto& [slot_bytes, slots] = arrays_[made.array];
  if (made.offset < 0 || made.offset > largest_array || made.offset % slot_bytes != 0)
    return nullptr;
  const int64_t first = made.offset / slot_bytes;
  if (first + made.bits / 8 > std::ssize(slots)) slots.resize(2 * (first + made.bits / 8));
  return &slots[first];
}

std::optional<int64_t> local_memory::load(const access& made) {
  slot* next = slots_of(made);
  if (next == nullptr) return std::nullopt;
  const auto slot_bits = static_cast<int>(8 * arrays_[made.array].slot_bytes);
  std::uint64_t value = 0;
  for (int low = 0; low < made.bits; low += slot_bits, ++next) {
    if (!next->bytes || next->written.epoch < first_epoch_ || races(next->written, made.item))
      return std::nullopt;
    note(next->read, made.item);
    value |= without_sign(*next->bytes, slot_bits) << low;
  }
  return held_as(static_cast<int64_t>(value), made.bits);
}

bool local_memory::store(const access& made, std::optional<int64_t> value, bool is_sure) {
  slot* next = slots_of(made);
  if (next == nullptr) return false;
  const auto slot_bits = static_cast<int>(8 * arrays_[made.array].slot_bytes);
  for (int low = 0; low < made.bits; low += slot_bits, ++next) {
    std::optional<int64_t> bytes;
    if (value) bytes = held_as(*value >> low, slot_bits);
    if (races(next->read, made.item)) return false;
    const bool may_lose = !is_sure || races(next->written, made.item);
    if (may_lose && (next->written.epoch < first_epoch_ || bytes != next->bytes)) bytes.reset();
    next->bytes = bytes;
    note(next->written, made.item);
  }
  return true;
}

} // namespace dcl::slices
