// The lines of a text file, with LF, CRLF or CR at their ends, read a piece at a time.
#pragma once

#include "runtime/files/inputs/stamped_file.hpp"

namespace dcl::inputs {

struct line_start {
  std::int64_t offset = 0;
  std::int64_t number = 1;
};

class line_reader {
public:
  /// A byte-order mark at the start of the file is skipped.
  line_reader(const stamped_file& file, line_start first);

  /// Moves to the next line, and gives false if there is none.
  bool next();
  /// It lasts until the next call of `next`.
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] line_start place() const { return place_; }

private:
  const stamped_file& file_;
  std::string held_;
  /// Where `held_` starts in the file.
  std::int64_t held_offset_;
  std::size_t next_start_ = 0;
  std::string_view text_;
  line_start place_;
};

} // namespace dcl::inputs
