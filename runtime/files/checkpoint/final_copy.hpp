// The final copy, which puts a job's output together from its segments, in as many runs as that
// takes.
#pragma once

#include <functional>

#include "runtime/files/checkpoint/folder.hpp"
#include "runtime/files/checkpoint/record.hpp"
#include "runtime/files/checkpoint/value_file.hpp"
#include "runtime/files/output/output_target.hpp"

namespace dcl::checkpoint {

/// The first rank lays the whole output out, after which only values are written to it, so a kill
/// cannot damage its structure. The values go in rounds, in an order that does not depend on the
/// ranks. After each round they are synced, and the folder records how far they have come,
/// with a checksum by which the next run tells that the draft is still sound.
class final_copy {
public:
  /// Collective. `ended` is the record of the job's end, and a segment that it does not list is
  /// lost. All arguments outlive the copy.
  final_copy(comm::network& ranks, const checkpoint_folder& folder, const checkpoint_record& ended,
             const std::vector<output::parameter_value>& parameters,
             const output::output_target& target);

  [[nodiscard]] const std::filesystem::path& draft() const { return next_.draft; }
  [[nodiscard]] bool is_done() const { return next_.piece == pieces_.size(); }
  /// Collective. Throws run_error if a segment has been damaged.
  void copy_round();

  /// The datasets that the output gets: all but those that were stored in a lost segment.
  [[nodiscard]] const output::stored_datasets& datasets() const { return datasets_; }
  [[nodiscard]] const std::set<int64_t>& lost_segments() const { return lost_; }

private:
  /// What one segment has of one dataset. Items are scalars, or whole structs.
  struct piece {
    int64_t segment = 0;
    const output::stored_datasets::value_type* dataset = nullptr;
    /// As the segment holds it.
    shape extents;
    std::size_t item_bytes = 0;
    /// Of its first item in the draft.
    int64_t offset = 0;

    [[nodiscard]] span bytes_of(span items) const {
      const auto each = static_cast<int64_t>(item_bytes);
      return {offset + items.begin * each, offset + items.end * each};
    }
  };

  /// Whether the draft of an earlier run is sound, in which case the copy goes on with it.
  bool resume(const output::output_target& target);
  void start(const std::vector<output::parameter_value>& parameters,
             const output::output_target& target);
  /// From the draft's name, its size and its datasets' offsets. The copy is then at its start.
  void list_pieces(std::string_view layout);
  /// Of all that is not values.
  [[nodiscard]] std::uint32_t crc_share_of_structure() const;
  /// Calls `visit` for this rank's portions from `next_` on, while `goes_on` says so of the bytes
  /// dealt. Returns the exclusive or of all ranks' results.
  std::uint32_t deal(const std::function<bool(int64_t)>& goes_on,
                     const std::function<std::uint32_t(const piece&, span)>& visit);
  void check_segment(int64_t segment);
  /// Returns the items' share of the checksum.
  std::uint32_t copy(const piece& from, span items, const io::plain_file& to);

  comm::network& ranks_;
  const checkpoint_folder& folder_;
  const checkpoint_record& ended_;
  std::set<int64_t> lost_;
  output::stored_datasets datasets_;
  std::vector<piece> pieces_;
  copy_progress next_;
  int64_t draft_bytes_ = 0;
  int64_t checked_segment_ = 0;
  /// The checked segment, once this rank has read from it.
  std::optional<value_file> origin_;
};

} // namespace dcl::checkpoint
