// The search for the newest whole checkpoint that a job can go on from.
#pragma once

#include <functional>

#include "runtime/files/checkpoint/folder.hpp"
#include "runtime/files/checkpoint/identity.hpp"

namespace dcl::checkpoint {

struct resumption {
  /// Whether this very job has finished, and its output is still there. Nothing else is then set.
  bool has_finished = false;
  /// Whether only its segments are left to copy. The record is then that of its end.
  bool is_ending = false;
  /// 0 if the job starts afresh.
  int64_t checkpoint = 0;
  /// Without the exits of loops that now go further.
  checkpoint_record record{};
  /// Those that the record lists, but that are damaged.
  std::set<int64_t> lost_segments{};
};

/// As the record of a finished job has it.
std::string output_from(const checkpoint_folder& folder, const std::string& output);

/// Collective. Takes the newest checkpoint that is whole, or else the one that lacks the fewest
/// segments, and warns of each one that it passes over. Throws if that is another job's, if there
/// is none among those in the folder, or if it lacks segments and `accepts_loss` is false. It
/// changes no file.
resumption find_resumption(comm::network& ranks, const checkpoint_folder& folder,
                           const job_description& job, const job_identity& now,
                           const std::string& output, bool accepts_loss,
                           const std::function<void(const std::string&)>& warn);

} // namespace dcl::checkpoint
