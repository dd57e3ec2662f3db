// A file as bytes. Unlike HDF5's calls, these may be made from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace dcl {

/// Every fault throws run_error.
class plain_file {
public:
  enum class access : std::uint8_t { read, write };

  plain_file(std::filesystem::path path, access wanted);
  plain_file(const plain_file&) = delete;
  plain_file& operator=(const plain_file&) = delete;
  ~plain_file();

  [[nodiscard]] std::int64_t size() const;
  void read(std::int64_t at, std::span<std::byte> to) const;
  void write(std::int64_t at, std::span<const std::byte> from) const;
  /// Returns when what was written is on the disk. For a folder, that is its list of names.
  void sync() const;

private:
  [[noreturn]] void fail(const char* doing, const char* why = nullptr) const;

  std::filesystem::path path_;
  int descriptor_;
};

} // namespace dcl
