// The files that the command writes. Each appears whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace dcl::launch {

/// A file in the making. It is written in a hidden folder beside its destination, where the maker
/// may keep other files too. The folder goes with this object.
class pending_file {
public:
  /// Throws an input_error if the destination cannot be written.
  explicit pending_file(const std::filesystem::path& destination);
  pending_file(const pending_file&) = delete;
  pending_file& operator=(const pending_file&) = delete;
  ~pending_file();

  /// Where to write it.
  std::filesystem::path draft() const { return folder_ / "draft"; }
  const std::filesystem::path& folder() const { return folder_; }
  /// Renames the draft to the destination.
  void publish() const;

private:
  std::filesystem::path destination_;
  std::filesystem::path folder_;
};

/// Writes in place.
void write_text(const std::filesystem::path& path, std::string_view text);

/// Replaces a file whole. A pipe or a device, such as /dev/null, is written to instead.
void publish_text(const std::filesystem::path& path, std::string_view text);

/// Writes to standard output. `what`, such as "the plan", is for the error.
void print_text(std::string_view text, std::string_view what);

/// Throws if `output` is one of `inputs`, under any name. `what` they are is for the error.
void refuse_to_replace(const std::filesystem::path& output,
                       const std::vector<std::filesystem::path>& inputs,
                       const std::string& what = "the spec or one of its sources");

/// A rule for Make or Ninja, with absolute paths.
std::string dependency_rule(const std::filesystem::path& output,
                            const std::vector<std::filesystem::path>& inputs);

} // namespace dcl::launch
