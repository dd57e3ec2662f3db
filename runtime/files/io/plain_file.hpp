// A file as bytes. Unlike HDF5's calls, these may be made from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace dcl::io {

/// Every fault throws run_error.
class plain_file {
public:
  /// `write_share` is for a file of which other nodes are writing other bytes. It cannot read.
  enum class access : std::uint8_t { read, write, write_share };

  plain_file(std::filesystem::path path, access wanted);
  plain_file(const plain_file&) = delete;
  plain_file& operator=(const plain_file&) = delete;
  ~plain_file();

  [[nodiscard]] std::int64_t size() const;
  void read(std::int64_t at, std::span<std::byte> to) const;
  void write(std::int64_t at, std::span<const std::byte> from) const;
  /// Returns when what was written is on the disk. For a folder, that is its list of names.
  void sync() const;
  /// Drops what this node has cached of a synced file, so that reads show what the disk holds,
  /// with other nodes' writes.
  void drop_cache() const;

private:
  void open_share();
  [[noreturn]] void fail(const char* doing, const char* why = nullptr) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
};

} // namespace dcl::io
