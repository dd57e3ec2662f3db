// All that a checkpoint holds beside its buffers.
#pragma once

#include <set>

#include "runtime/files/checkpoint/checksum.hpp"
#include "runtime/files/checkpoint/plan_position.hpp"
#include "runtime/files/output/stored_dataset.hpp"

namespace dcl::checkpoint {

/// What decides a job's result.
struct job_identity {
  struct file {
    std::string name;
    file_digest contents;
  };

  /// Without carriage returns and null characters.
  std::string spec;
  /// Their sizes are 0.
  std::vector<file> kernel_files;
  /// By the text of each --input.
  std::vector<file> inputs;
  std::map<std::string, number> parameters;
};

struct checkpoint_record {
  struct segment {
    file_digest contents;
    /// Whether one of `exits` needs it, in which case it stays even if its datasets are replaced.
    /// In the record of a job's end, whether any checkpoint does.
    bool is_pinned = false;
  };

  job_identity identity;
  std::set<std::string> device_models{};
  plan_position place{};
  /// For each loop with a raisable bound that has ended, the checkpoint that was saved at its exit.
  std::map<int, int64_t> exits{};
  /// Their element types have only a name when they are read from a file.
  output::stored_datasets datasets{};
  std::map<int64_t, segment> segments{};
  double seconds_to_write = 0;
  /// Only in the record of a finished job: its output, relative to the folder, or "".
  std::string output{};
};

} // namespace dcl::checkpoint
