// An open input, and whether it still is what it was when the job first saw it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace dcl::inputs {

/// What tells one version of a file from another without reading it.
struct file_stamp {
  std::uint64_t inode = 0;
  std::int64_t bytes = 0;
  std::int64_t modified_seconds = 0;
  std::uint32_t modified_nanoseconds = 0;
  friend bool operator==(const file_stamp&, const file_stamp&) = default;
};

/// Empty if there is no such file.
std::optional<file_stamp> stamp_of(const std::string& path);
/// Throws run_error unless the file at `path` has this stamp.
void require_stamp(const std::string& path, const std::optional<file_stamp>& expected);

class stamped_file {
public:
  /// Throws input_error unless it is a regular file that can be read.
  explicit stamped_file(std::string path);
  stamped_file(stamped_file&& other) noexcept;
  stamped_file& operator=(stamped_file&&) = delete;
  ~stamped_file();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// A name by which a library opens this very file, and which none takes for a URL.
  [[nodiscard]] std::string descriptor_path() const;
  [[nodiscard]] const file_stamp& stamp() const { return stamp_; }
  [[nodiscard]] std::int64_t size() const { return stamp_.bytes; }

  void read(std::int64_t at, std::span<std::byte> to) const;
  /// Fewer than `most` bytes where the file ends.
  [[nodiscard]] std::string bytes_at(std::int64_t at, std::int64_t most) const;
  /// Throws run_error if the file has been written to. One that was only renamed, replaced or
  /// deleted is still there to read.
  void require_unchanged() const;
  /// Throws input_error.
  [[noreturn]] void refuse(std::string_view why) const;

private:
  std::string path_;
  int descriptor_;
  file_stamp stamp_;
};

} // namespace dcl::inputs
