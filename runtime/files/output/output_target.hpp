// The output's name: whether the job may take it, and giving it to a file that is whole.
#pragma once

#include "runtime/files/io/job_lock.hpp"
#include "runtime/files/io/staged_file.hpp"
#include "runtime/files/output/stored_dataset.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::output {

struct output_name {
  std::string path;
  /// Whether a file of that name may be replaced only if dcl wrote it.
  bool is_protected = false;
  /// The job's other files, none of which may be replaced.
  std::vector<std::string> kept;
};

/// Every rank makes every call. The first rank holds the lock and the draft.
class output_target {
public:
  /// Throws if the job may not write there, or another live job does. A job with checkpoints gives
  /// their folder, which lets it find the drafts of its earlier runs.
  output_target(comm::network& ranks, output_name name,
                const std::optional<std::filesystem::path>& checkpoints);

  /// The same checks but for the lock, with no other rank. Returns the file behind any links.
  static std::filesystem::path check(const output_name& name,
                                     std::string_view draft_prefix = io::staged_file::usual_prefix);

  /// For messages: "the output heat.h5".
  [[nodiscard]] std::string title() const { return "the output " + name_.path; }
  /// The folder of the file behind any links, where its drafts go.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// Makes an empty draft.
  std::filesystem::path stage();
  /// Makes this file the draft. Returns false if it lies on another file system.
  bool stage_by_moving(const std::filesystem::path& file);
  /// Gives the draft its name, once every rank has synced it, with an XDMF file beside it if it
  /// holds grids.
  void publish(const stored_datasets& datasets);

private:
  comm::network& ranks_;
  output_name name_;
  std::string draft_prefix_ = io::staged_file::usual_prefix;
  std::filesystem::path folder_;
  std::optional<io::job_lock> lock_;
  std::optional<io::staged_file> staged_;
};

} // namespace dcl::output
