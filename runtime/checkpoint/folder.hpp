// The folder that --checkpoint names.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "runtime/network/network.hpp"

namespace dcl {

/// The first rank makes it, locks it, and alone changes its list of names.
class checkpoint_folder {
public:
  static constexpr const char* draft_prefix = "dcl-unfinished-checkpoint-";

  /// Collective. Throws if a live job has the folder.
  checkpoint_folder(network& ranks, std::filesystem::path path);
  checkpoint_folder(const checkpoint_folder&) = delete;
  checkpoint_folder& operator=(const checkpoint_folder&) = delete;
  ~checkpoint_folder();

  /// Throws if the folder is plainly of no use. It changes nothing.
  static void check(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path checkpoint(int64_t number) const;
  [[nodiscard]] std::filesystem::path segments() const { return path_ / "segments"; }
  [[nodiscard]] std::filesystem::path finished() const { return path_ / "finished"; }

  /// What was there when it was opened. The newest checkpoint comes first.
  std::vector<int64_t> checkpoints;
  int64_t last_segment = 0;
  bool has_finished = false;
  /// If the file system has no locks, its words for that.
  std::string unguarded_because;

  /// Removes what killed runs have left: drafts, and the segments after this one.
  void remove_leftovers(int64_t last_needed) const;
  /// Syncs the folders. Then removes the other checkpoints, and the other segments that have
  /// numbers up to `last_sealed`.
  void keep_only(const std::set<int64_t>& kept, const std::set<int64_t>& kept_segments,
                 int64_t last_sealed) const;

private:
  void lock();

  std::filesystem::path path_;
  int lock_ = -1;
};

} // namespace dcl
