#include "runtime/files/inputs/linear_dataset.hpp"

#include <algorithm>

namespace dcl::inputs {

void linear_dataset::convert_from(io::hdf5_handle stored, const type& wanted) {
  read_as_ = choose_item(*this, stored, wanted);
  stored_bytes_ = H5Tget_size(stored);
  if (H5Tequal(stored, read_as_) <= 0) stored_ = std::move(stored);
}

void linear_dataset::read(const hyperslab& part, std::byte* packed) {
  if (!stored_.is_open()) return read_stored(part, packed);
  const std::size_t count = volume(part.extents);
  std::vector<std::byte> items(count * std::max(stored_bytes_, item.bytes));
  read_stored(part, items.data());
  // HDF5 assembles structs in a second buffer, for which the result's own memory serves.
  if (H5Tconvert(stored_, read_as_, count, items.data(), packed, H5P_DEFAULT) < 0)
    refuse(io::hdf5_reason());
  std::copy_n(items.data(), count * item.bytes, packed);
}

void linear_dataset::read_stored(const hyperslab& part, std::byte* to) {
  // The dimensions that the part spans, with those joined that continue one another.
  shape counts;
  shape strides;
  int64_t first = 0;
  for (std::size_t d = 0; d < extents.size(); ++d) {
    first += part.start[d] * volume(extents, d + 1);
    const int64_t stride = part.step[d] * volume(extents, d + 1);
    if (part.extents[d] == 1) continue;
    if (strides.empty() || strides.back() != stride * part.extents[d]) {
      counts.push_back(1);
      strides.emplace_back();
    }
    counts.back() *= part.extents[d];
    strides.back() = stride;
  }
  const auto take_last = [&] {
    const std::pair last(counts.back(), strides.back());
    counts.pop_back();
    strides.pop_back();
    return last;
  };
  regions::block row{0, 1, 1, 1};
  if (!strides.empty() && strides.back() == 1) row.length = row.stride = take_last().first;
  if (!strides.empty()) std::tie(row.runs, row.stride) = take_last();
  for (int64_t i = 0; i < volume(counts); ++i, to += row.count() * stored_bytes()) {
    const shape at = indices_of(i, counts);
    row.begin = first;
    for (std::size_t d = 0; d < at.size(); ++d) row.begin += at[d] * strides[d];
    read_block(row, to);
  }
}

/// Runs with short gaps are read together and picked out, since each read has a fixed cost.
void linear_dataset::read_block(const regions::block& items, std::byte* to) {
  constexpr int64_t widest_gap = 2048;
  constexpr int64_t most_at_once = 1 << 20;
  const auto bytes = static_cast<int64_t>(stored_bytes());
  const int64_t together = (items.stride - items.length) * bytes > widest_gap
                               ? 1
                               : std::max<int64_t>(1, most_at_once / (items.stride * bytes));
  std::vector<std::byte> passing;
  for (int64_t i = 0; i < items.runs; i += together) {
    const regions::block some{items.run(i).begin, items.length, items.stride,
                              std::min(together, items.runs - i)};
    std::byte* const target = to + i * items.length * bytes;
    if (some.runs == 1) {
      read_items(some.begin, std::span(target, some.length * bytes));
      continue;
    }
    passing.resize((some.run(some.runs - 1).end - some.begin) * bytes);
    read_items(some.begin, passing);
    regions::pack({passing.data(), some.begin, stored_bytes()}, {some}, target);
  }
}

} // namespace dcl::inputs
