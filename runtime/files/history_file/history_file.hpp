// The SQLite file through which jobs share their timings and tuned variants.
//
// It is never changed in place, but replaced whole by a rename. So readers take no lock, and
// nothing rests on the locks of a network's file system. Writers take turns by making a folder.
#pragma once

#include <filesystem>

#include "runtime/models/timings/history.hpp"

namespace dcl::history_file {

/// No fault of the file is thrown. Each call gives a sentence about it instead, or "".
class history_file {
public:
  explicit history_file(std::filesystem::path path) : path_(std::move(path)) {}

  std::string read(const std::vector<std::string>& kernels, timings::history& into) const;
  /// A damaged history is set aside, and any other file is left alone.
  [[nodiscard]] std::string add(const timings::history& news, double seconds_to_wait) const;

private:
  [[nodiscard]] std::string contents() const;

  std::filesystem::path path_;
};

} // namespace dcl::history_file
