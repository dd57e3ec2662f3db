// A file that is written under another name, and takes its own only when it is whole.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace dcl::io {

/// One process of a job holds it. Until `publish`, an earlier file of that name stays as it was.
class staged_file {
public:
  static constexpr const char* usual_prefix = "dcl-unfinished-";

  /// Checks that `path` can be replaced, and is none of `kept`. `role` is such as "the output".
  staged_file(const std::string& path, std::string role, const std::vector<std::string>& kept,
              std::string_view draft_prefix = usual_prefix);
  staged_file(const staged_file&) = delete;
  staged_file& operator=(const staged_file&) = delete;
  ~staged_file();

  /// The file that it replaces. A link stays, and the file that it points to is the target.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  /// An empty file beside the target.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  /// Syncs the draft, and renames it.
  void publish();
  void publish(const std::string& contents);
  /// Only renames it.
  void take_name();

  /// Removes the drafts with this prefix that killed processes have left.
  static void remove_drafts_in(const std::filesystem::path& folder, std::string_view prefix);

private:
  [[noreturn]] void fail(const std::string& why, int code) const;

  std::string given_;
  std::string role_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

} // namespace dcl::io
