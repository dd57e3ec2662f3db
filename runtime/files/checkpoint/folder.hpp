// The folder that --checkpoint names: its lock, and the names of the files in it.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "runtime/files/io/job_lock.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::checkpoint {

/// How far the copying of segments into the output has come.
struct copy_progress {
  std::filesystem::path draft;
  std::size_t piece = 0;
  int64_t item = 0;
  /// Of the draft's structure and of the values before that place.
  std::uint32_t crc_share = 0;
};

/// The first rank makes it, locks it, and alone changes its list of names.
class checkpoint_folder {
public:
  /// Collective. Throws if a live job has the folder.
  checkpoint_folder(comm::network& ranks, std::filesystem::path path);

  /// Throws if the folder is plainly of no use. It changes nothing.
  static void check(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path checkpoint(int64_t number) const;
  [[nodiscard]] std::filesystem::path segments() const { return path_ / "segments"; }
  /// The record of a job that has run its last statement, and has only its segments to copy.
  [[nodiscard]] std::filesystem::path ending() const { return path_ / "ending"; }
  [[nodiscard]] std::filesystem::path finished() const { return path_ / "finished"; }

  /// What was there when it was opened. The newest checkpoint comes first.
  std::vector<int64_t> checkpoints;
  int64_t last_segment = 0;
  bool is_ending = false;
  bool has_finished = false;

  /// Throws if another job has taken the folder over.
  void check_lock() const { lock_->check(); }
  /// Returns when the names of its files are on the disk.
  void sync() const;
  /// Removes what killed runs have left: drafts, and the segments after this one.
  void remove_leftovers(int64_t last_needed) const;
  /// Removes the other checkpoints, and the other segments that have numbers up to `last_sealed`.
  void keep_only(const std::set<int64_t>& kept, const std::set<int64_t>& kept_segments,
                 int64_t last_sealed) const;

  /// Empty if none is recorded, or its draft is gone.
  [[nodiscard]] std::optional<copy_progress> progress_of_copy() const;
  void record(const copy_progress& reached) const;
  /// Removes the progress and its draft.
  void discard_copy() const;
  /// The same, and `ending`.
  void discard_ending() const;

private:
  [[nodiscard]] std::filesystem::path progress() const { return path_ / "copied"; }

  std::filesystem::path path_;
  std::optional<io::job_lock> lock_;
};

} // namespace dcl::checkpoint
