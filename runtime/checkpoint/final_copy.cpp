#include "runtime/checkpoint/final_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/scalars.hpp"
#include "core/wire.hpp"
#include "runtime/checkpoint/lost_frames.hpp"
#include "runtime/regions/source.hpp"
#include "runtime/storage/output.hpp"
#include "runtime/storage/output_file.hpp"

namespace dcl {
namespace {

/// Each rank's part of a round. It bounds both what a kill loses and the wait for a sync.
constexpr int64_t portions_in_round = 4;
/// What a small piece counts for, since opening its dataset takes as long as copying this much.
constexpr int64_t least_piece_bytes = 1 << 14;

std::string offsets_in(const std::filesystem::path& draft, const stored_datasets& datasets) {
  const value_file file(draft, false);
  std::string wire;
  for (const auto& [name, data] : datasets)
    put(wire, static_cast<int64_t>(H5Dget_offset(file.open(name))));
  return wire;
}

void fill_lost(const type& element, std::span<std::byte> items) {
  if (!element.fields.empty() || !is_real(element.component)) return;
  for (std::size_t at = 0; at < items.size(); at += bytes_of(element.component))
    encode(element.component, std::nan(""), &items[at]);
}

} // namespace

final_copy::final_copy(network& ranks, const checkpoint_folder& folder,
                       const checkpoint_record& ended,
                       const std::vector<parameter_value>& parameters, const output_target& target)
    : ranks_(ranks), folder_(folder), ended_(ended), next_{target.lasting_draft()} {
  for (const int64_t segment : segments_of(ended.datasets)) {
    if (!ended.segments.contains(segment)) lost_.insert(segment);
  }
  for (const auto& [name, data] : ended.datasets) {
    if (data.frames || frames_in(data, lost_).empty()) datasets_.emplace(name, data);
  }

  std::string start;
  if (ranks.rank() == 0) {
    const std::optional<copy_progress> earlier = folder.progress_of_copy();
    if (earlier && earlier->draft == next_.draft) {
      next_ = *earlier;
    } else {
      folder.discard_copy();
      lay_out(parameters, target.title());
    }
    put(start, next_.piece);
    put(start, next_.item);
    start += offsets_in(next_.draft, datasets_);
  }
  start = ranks.broadcast(start);
  std::string_view wire = start;
  next_.piece = take<std::size_t>(wire);
  next_.item = take<int64_t>(wire);
  list_pieces(wire);
}

void final_copy::lay_out(const std::vector<parameter_value>& parameters,
                         const std::string& title) const {
  output_file file(std::nullopt, next_.draft, title, parameters);
  for (const auto& [name, data] : datasets_) file.reserve(name, data, frames_in(data, lost_));
  file.close();
}

void final_copy::list_pieces(std::string_view offsets) {
  for (const auto& named : datasets_) {
    const stored_dataset& data = named.second;
    const std::size_t item_bytes = H5Tget_size(hdf5_item_type(data.element));
    auto offset = take<int64_t>(offsets);
    for (const auto [segment, frames] : data.pieces) {
      shape extents = data.item_extents();
      if (data.frames) extents.insert(extents.begin(), frames);
      if (volume(extents) == 0) continue;
      pieces_.push_back({segment, &named, extents, item_bytes, offset});
      offset += volume(extents) * static_cast<int64_t>(item_bytes);
    }
  }
  std::ranges::stable_sort(pieces_, {}, &piece::segment);
}

void final_copy::check_segment(int64_t segment) {
  if (segment == checked_segment_ || lost_.contains(segment)) return;
  checked_segment_ = segment;
  origin_.reset();
  const std::filesystem::path path = segment_path(folder_.segments(), segment);
  const std::optional<file_digest> found = digest_together(ranks_, path);
  // Only the first rank is sure to know the checksum.
  if (ranks_.rank() == 0 && found != ended_.segments.at(segment).contents) {
    folder_.discard_ending();
    throw run_error(
        fmt::format("{}, which holds {}, is missing or has changed\n"
                    "The same command goes back to a checkpoint, and says what can be saved.",
                    path.string(), describe_contents(datasets_, {segment})));
  }
  ranks_.barrier();
}

void final_copy::copy(const piece& from, span items, const plain_file& to) {
  const auto& [name, data] = *from.dataset;
  std::vector<std::byte> bytes(items.size() * from.item_bytes);
  if (lost_.contains(from.segment)) {
    fill_lost(data.element, bytes);
  } else {
    if (!origin_) origin_.emplace(segment_path(folder_.segments(), from.segment), false);
    origin_->read_items(name, hdf5_item_type(data.element), items, bytes.data());
  }
  to.write(from.offset + items.begin * static_cast<int64_t>(from.item_bytes), bytes);
}

void final_copy::copy_round() {
  {
    const plain_file draft(next_.draft, plain_file::access::write_share);
    const int64_t round_bytes = portions_in_round * portion_bytes * ranks_.size();
    for (int64_t dealt = 0; dealt < round_bytes && !is_done();) {
      const piece& from = pieces_[next_.piece];
      check_segment(from.segment);
      const int64_t all = volume(from.extents);
      const span items{next_.item, std::min(all, next_.item + portion_of(from.item_bytes))};
      if (dealt / portion_bytes % ranks_.size() == ranks_.rank()) copy(from, items, draft);
      dealt += std::max(least_piece_bytes, items.size() * static_cast<int64_t>(from.item_bytes));
      next_.item = items.end % all;
      if (next_.item == 0) ++next_.piece;
    }
    draft.sync();
  }
  ranks_.barrier();
  if (ranks_.rank() == 0 && !is_done()) folder_.record(next_);
}

} // namespace dcl
