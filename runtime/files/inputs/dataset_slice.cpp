#include "runtime/files/inputs/dataset_slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/errors.hpp"

namespace dcl::inputs {

dataset_slice::dataset_slice(std::shared_ptr<dataset> whole, bool is_reversed,
                             const std::vector<dataset_index>& indices)
    : whole_(std::move(whole)),
      is_reversed_(is_reversed),
      axes_(indices),
      keeps_place_(whole_->is_sequential && !indices.empty()) {
  const std::size_t rank = whole_->extents.size();
  axes_.resize(rank);
  int long_axes = 0;
  for (std::size_t d = 0; d < rank; ++d) {
    dataset_index& axis = axes_[d];
    const int64_t extent = whole_->extents[is_reversed ? rank - 1 - d : d];
    if (axis.kind == index_kind::whole) axis = {axis.kind, 0, 1, extent};
    if (axis.count <= 1) axis.step = 1;
    for (const int64_t end : {axis.first, axis.first + (axis.count - 1) * axis.step}) {
      if (axis.count == 0 || (end >= 0 && end < extent)) continue;
      throw input_error(
          fmt::format("the index {} is outside {}, whose extent in dimension {} is {}", end,
                      whole_->title, d, extent));
    }
    extents_.push_back(axis.count);
    long_axes += axis.count > 1 ? 1 : 0;
    is_reordered_ = is_reordered_ || axis.step < 0 || (is_reversed && long_axes > 1);
  }
}

// A file that is being rewritten may fail to be read in any way, and that it changed is the cause.
void dataset_slice::read(const std::vector<regions::block>& items, std::byte* to) {
  const hyperslab all = stored_part({shape(extents_.size()), extents_});
  whole_->require_unchanged(all);
  try {
    io::for_each_box(items, extents_, [&](const io::box& part) {
      read_box(part, to);
      to += volume(part.extents) * whole_->item.bytes;
    });
  } catch (const input_error&) {
    whole_->require_unchanged(all);
    throw;
  }
  whole_->require_unchanged(all);
}

void dataset_slice::rest() {
  held_ = std::vector<std::byte>();
  if (!keeps_place_) whole_->rest();
}

shape dataset_slice::indices_in_whole(int64_t item) const {
  shape indices = indices_of(item, extents_);
  for (std::size_t d = 0; d < indices.size(); ++d)
    indices[d] = axes_[d].first + indices[d] * axes_[d].step;
  return indices;
}

void dataset_slice::read_box(const io::box& part, std::byte* to) {
  if (!is_reordered_) return whole_->read(stored_part(part), to);
  bool is_held = !held_.empty();
  for (std::size_t d = 0; is_held && d < extents_.size(); ++d) {
    is_held = part.start[d] >= held_box_.start[d] &&
              part.start[d] + part.extents[d] <= held_box_.start[d] + held_box_.extents[d];
  }
  if (!is_held) hold_around(part);
  pick_from_held(part, to);
}

hyperslab dataset_slice::stored_part(const io::box& part) const {
  hyperslab slab{{}, {}, part.extents};
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    const int64_t step = axes_[d].step;
    slab.start.push_back(axes_[d].first +
                         (part.start[d] + (step < 0 ? part.extents[d] - 1 : 0)) * step);
    slab.step.push_back(std::abs(step));
  }
  for (shape* values : {&slab.start, &slab.step, &slab.extents}) {
    if (is_reversed_) std::ranges::reverse(*values);
  }
  return slab;
}

/// A few rows of a transposed array are a few items of every row in the file. So a band of rows is
/// read ahead, which makes the runs in the file long enough to read well.
void dataset_slice::hold_around(const io::box& part) {
  constexpr int64_t good_run_bytes = 4096;
  constexpr int64_t most_held_bytes = 1 << 27;
  const auto item_bytes = static_cast<int64_t>(whole_->item.bytes);
  const std::size_t lead =
      std::ranges::find_if(extents_, [](int64_t extent) { return extent > 1; }) - extents_.begin();
  const int64_t rows = std::min({most_held_bytes / (volume(extents_, lead + 1) * item_bytes),
                                 whole_->is_sequential ? INT64_MAX : good_run_bytes / item_bytes,
                                 extents_[lead] - part.start[lead]});
  held_box_ = part;
  if (rows >= part.extents[lead]) {
    held_box_ = {shape(extents_.size()), extents_};
    held_box_.start[lead] = part.start[lead];
    held_box_.extents[lead] = rows;
  }
  std::vector<std::byte> items = std::exchange(held_, {});
  items.resize(volume(held_box_.extents) * item_bytes);
  whole_->read(stored_part(held_box_), items.data());
  held_ = std::move(items);
}

void dataset_slice::pick_from_held(const io::box& part, std::byte* to) const {
  const auto item_bytes = static_cast<int64_t>(whole_->item.bytes);
  const std::size_t rank = extents_.size();
  // In bytes: where the part's first item is held, and how far each index moves that.
  int64_t first = 0;
  shape strides(rank);
  for (int64_t i = 0, stride = item_bytes; i < std::ssize(strides); ++i) {
    const std::size_t d = is_reversed_ ? i : rank - 1 - i;
    const int64_t at = part.start[d] - held_box_.start[d];
    const bool descends = axes_[d].step < 0;
    first += (descends ? held_box_.extents[d] - 1 - at : at) * stride;
    strides[d] = descends ? -stride : stride;
    stride *= held_box_.extents[d];
  }
  shape at(rank);
  for (int64_t left = volume(part.extents); left > 0; --left, to += item_bytes) {
    std::memcpy(to, &held_[first], item_bytes);
    for (std::size_t d = rank; d-- > 0; at[d] = 0) {
      first += strides[d];
      if (++at[d] < part.extents[d]) break;
      first -= strides[d] * part.extents[d];
    }
  }
}

} // namespace dcl::inputs
