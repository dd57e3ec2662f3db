// The tables of a history, in an SQLite database that is held in memory.
#pragma once

#include <memory>
#include <stdexcept>

#include "runtime/models/timings/history.hpp"

struct sqlite3;

namespace dcl::history_file {

class history_database {
public:
  static constexpr int format_version = 1;

  /// It is a history of this version, but SQLite cannot read it.
  struct damaged : std::runtime_error {
    using runtime_error::runtime_error;
  };

  /// From a file's bytes, or from none. Throws `damaged`, or runtime_error for any other file.
  explicit history_database(const std::string& bytes);

  /// Rows whose values make no sense are passed over.
  [[nodiscard]] timings::history about(const std::vector<std::string>& kernels) const;
  /// The oldest timings make room, for each key and in all.
  void add(const timings::history& news);
  [[nodiscard]] std::string bytes() const;

private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

} // namespace dcl::history_file
