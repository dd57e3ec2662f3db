// Finds the checkpoint that a job goes on from.
#pragma once

#include <functional>

#include "runtime/checkpoint/folder.hpp"
#include "runtime/checkpoint/identity.hpp"

namespace dcl {

struct resumption {
  /// Whether this very job has finished, and its output is still there. Nothing else is then set.
  bool has_finished = false;
  /// 0 if the job starts afresh.
  int64_t checkpoint = 0;
  /// Without the exits of loops that now go further.
  checkpoint_record record{};
};

/// As the record of a finished job has it.
std::string output_from(const checkpoint_folder& folder, const std::string& output);

/// Collective. Takes the newest checkpoint that is whole, and warns of each one that is not. Throws
/// if that is another job's, or if there is none among those in the folder. It changes no file.
resumption find_resumption(network& ranks, const checkpoint_folder& folder,
                           const job_description& job, const job_identity& now,
                           const std::string& output,
                           const std::function<void(const std::string&)>& warn);

} // namespace dcl
