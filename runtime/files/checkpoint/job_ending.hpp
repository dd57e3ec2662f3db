// What a job with checkpoints does after its last statement.
#pragma once

#include <functional>

#include "runtime/files/checkpoint/folder.hpp"
#include "runtime/files/checkpoint/record.hpp"
#include "runtime/files/output/output.hpp"

namespace dcl::checkpoint {

/// Every rank makes every call.
class job_ending {
public:
  /// `latest` is the record of the last checkpoint, or with `is_recorded` that of the job's end.
  job_ending(comm::network& ranks, const checkpoint_folder& folder, const checkpoint_record& latest,
             bool is_recorded);

  /// Makes the output from its segments but the lost ones, and gives it its name. Returns false if
  /// it has to stop first, which `must_stop` decides from the seconds that a further round may
  /// take.
  bool publish(output::output& results, const std::set<int64_t>& lost_segments,
               const std::function<bool(double)>& must_stop);
  /// What the published output lacks, or "".
  [[nodiscard]] const std::string& loss() const { return loss_; }
  /// Leaves the record of a finished job, and removes what only the copy needed.
  void mark_finished(const std::string& output_path) const;

private:
  void record(const std::set<int64_t>& lost_segments, std::optional<int64_t> last_segment);

  comm::network& ranks_;
  const checkpoint_folder& folder_;
  checkpoint_record ended_;
  bool is_recorded_;
  std::string loss_;
};

} // namespace dcl::checkpoint
