#include "runtime/files/checkpoint/final_copy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/archive.hpp"
#include "core/scalars.hpp"
#include "runtime/files/checkpoint/lost_frames.hpp"
#include "runtime/files/output/output.hpp"
#include "runtime/files/output/output_file.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::checkpoint {
namespace {

/// Each rank's part of a round. It bounds both what a kill loses and the wait for a sync.
constexpr int64_t portions_in_round = 4;
/// What a small piece counts for, since opening its dataset takes as long as copying this much.
constexpr int64_t least_piece_bytes = 1 << 14;

std::string layout_of(const std::filesystem::path& draft, const output::stored_datasets& datasets) {
  std::string wire;
  save(wire, draft.string());
  save(wire, io::plain_file(draft, io::plain_file::access::read).size());
  const value_file file(draft, false);
  for (const auto& [name, data] : datasets)
    save(wire, static_cast<int64_t>(H5Dget_offset(file.open(name))));
  return wire;
}

void fill_lost(const type& element, std::span<std::byte> items) {
  if (!element.fields.empty() || !is_real(element.component)) return;
  for (std::size_t at = 0; at < items.size(); at += dcl::bytes_of(element.component))
    encode(element.component, std::nan(""), &items[at]);
}

} // namespace

final_copy::final_copy(comm::network& ranks, const checkpoint_folder& folder,
                       const checkpoint_record& ended,
                       const std::vector<output::parameter_value>& parameters,
                       const output::output_target& target)
    : ranks_(ranks), folder_(folder), ended_(ended) {
  for (const int64_t segment : output::segments_of(ended.datasets)) {
    if (!ended.segments.contains(segment)) lost_.insert(segment);
  }
  for (const auto& [name, data] : ended.datasets) {
    if (data.frames || frames_in(data, lost_).empty()) datasets_.emplace(name, data);
  }
  if (!resume(target)) start(parameters, target);
}

bool final_copy::resume(const output::output_target& target) {
  std::string wire;
  const auto earlier = ranks_.rank() == 0 ? folder_.progress_of_copy() : std::nullopt;
  if (earlier && earlier->draft.parent_path() == target.folder()) try {
      save(wire, earlier->piece);
      save(wire, earlier->item);
      wire += layout_of(earlier->draft, datasets_);
    } catch (const run_error&) {
      wire.clear();
    }
  wire = ranks_.broadcast(wire);
  if (wire.empty()) return false;
  std::string_view rest = wire;
  const std::pair reached{restore<std::size_t>(rest), restore<int64_t>(rest)};
  list_pieces(rest);
  const auto lies_inside = [&](const piece& one) {
    return span{0, draft_bytes_}.covers(one.bytes_of({0, volume(one.extents)}));
  };
  if (!std::ranges::all_of(pieces_, lies_inside)) return false;

  const io::plain_file draft(next_.draft, io::plain_file::access::read);
  next_.crc_share = deal([&](int64_t) { return std::pair(next_.piece, next_.item) < reached; },
                         [&](const piece& from, span items) {
                           const span bytes = from.bytes_of(items);
                           return crc_share(draft, bytes, draft_bytes_ - bytes.end);
                         });
  if (earlier) next_.crc_share ^= crc_share_of_structure();
  return ranks_.broadcast(earlier && next_.crc_share == earlier->crc_share ? "sound" : "") ==
         "sound";
}

void final_copy::start(const std::vector<output::parameter_value>& parameters,
                       const output::output_target& target) {
  std::string wire;
  if (ranks_.rank() == 0) {
    folder_.discard_copy();
    std::random_device dice;
    const std::filesystem::path draft =
        target.folder() /
        fmt::format("{}output-{:08x}{:08x}", io::staged_file::usual_prefix, dice(), dice());
    // The record comes first, so that no kill leaves a draft that the next run does not know.
    folder_.record({draft});
    output::output_file file(std::nullopt, draft, target.title(), parameters);
    for (const auto& [name, data] : datasets_) file.reserve(name, data, frames_in(data, lost_));
    file.close();
    wire = layout_of(draft, datasets_);
  }
  list_pieces(ranks_.broadcast(wire));
  if (ranks_.rank() == 0) next_.crc_share = crc_share_of_structure();
}

void final_copy::list_pieces(std::string_view layout) {
  next_ = {restore<std::string>(layout)};
  draft_bytes_ = restore<int64_t>(layout);
  pieces_.clear();
  for (const auto& named : datasets_) {
    const output::stored_dataset& data = named.second;
    const std::size_t item_bytes = H5Tget_size(io::hdf5_item_type(data.element));
    auto offset = restore<int64_t>(layout);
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

std::uint32_t final_copy::crc_share_of_structure() const {
  std::vector<span> values;
  values.reserve(pieces_.size());
  for (const piece& one : pieces_) values.push_back(one.bytes_of({0, volume(one.extents)}));
  return crc_share_around(io::plain_file(next_.draft, io::plain_file::access::read),
                          {0, draft_bytes_}, std::move(values));
}

std::uint32_t final_copy::deal(const std::function<bool(int64_t)>& goes_on,
                               const std::function<std::uint32_t(const piece&, span)>& visit) {
  std::vector<int64_t> shares(ranks_.size());
  for (int64_t dealt = 0; !is_done() && goes_on(dealt);) {
    const piece& from = pieces_[next_.piece];
    const int64_t all = volume(from.extents);
    const span items{next_.item, std::min(all, next_.item + regions::portion_of(from.item_bytes))};
    if (dealt / regions::portion_bytes % ranks_.size() == ranks_.rank())
      shares[ranks_.rank()] ^= visit(from, items);
    dealt += std::max(least_piece_bytes, from.bytes_of(items).size());
    next_.item = items.end % all;
    if (next_.item == 0) ++next_.piece;
  }
  ranks_.sum(shares);
  return std::reduce(shares.begin(), shares.end(), int64_t{0}, std::bit_xor());
}

void final_copy::check_segment(int64_t segment) {
  if (segment == checked_segment_ || lost_.contains(segment)) return;
  checked_segment_ = segment;
  origin_.reset();
  const std::filesystem::path path = output::segment_path(folder_.segments(), segment);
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

std::uint32_t final_copy::copy(const piece& from, span items, const io::plain_file& to) {
  const auto& [name, data] = *from.dataset;
  std::vector<std::byte> bytes(items.size() * from.item_bytes);
  if (lost_.contains(from.segment)) {
    fill_lost(data.element, bytes);
  } else {
    if (!origin_) origin_.emplace(output::segment_path(folder_.segments(), from.segment), false);
    origin_->read_items(name, io::hdf5_item_type(data.element), items, bytes.data());
  }
  const span place = from.bytes_of(items);
  to.write(place.begin, bytes);
  return crc_share(bytes, draft_bytes_ - place.end);
}

void final_copy::copy_round() {
  const int64_t round_bytes = portions_in_round * regions::portion_bytes * ranks_.size();
  {
    const io::plain_file draft(next_.draft, io::plain_file::access::write_share);
    next_.crc_share ^= deal(
        [&](int64_t dealt) {
          if (dealt < round_bytes) check_segment(pieces_[next_.piece].segment);
          return dealt < round_bytes;
        },
        [&](const piece& from, span items) { return copy(from, items, draft); });
    draft.sync();
  }
  ranks_.barrier();
  if (ranks_.rank() == 0 && !is_done()) folder_.record(next_);
}

} // namespace dcl::checkpoint
