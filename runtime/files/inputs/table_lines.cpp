#include "runtime/files/inputs/table_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace dcl::inputs {

line_reader::line_reader(const stamped_file& file, line_start first)
    : file_(file), held_offset_(first.offset), place_{first.offset, first.number - 1} {
  if (first.offset == 0 && file.bytes_at(0, 3) == "\ufeff") held_offset_ = 3;
}

bool line_reader::next() {
  constexpr std::int64_t least_piece = 1 << 16;
  constexpr std::int64_t longest_line = 1 << 28;
  const auto line_end = [&] {
    return std::find_if(held_.begin() + static_cast<std::ptrdiff_t>(next_start_), held_.end(),
                        [](char c) { return c == '\n' || c == '\r'; });
  };
  auto end = line_end();
  // The byte after a CR is needed too, as it may be the LF of the same line end.
  while (held_.end() - end < 2 && held_offset_ + std::ssize(held_) < file_.size()) {
    held_.erase(0, next_start_);
    held_offset_ += static_cast<std::int64_t>(std::exchange(next_start_, 0));
    if (std::ssize(held_) >= longest_line)
      file_.refuse(fmt::format("line {} is over the limit of 256 MiB", place_.number + 1));
    held_ +=
        file_.bytes_at(held_offset_ + std::ssize(held_), std::max(least_piece, std::ssize(held_)));
    end = line_end();
  }
  if (next_start_ == held_.size()) return false;
  const std::size_t length = end - held_.begin();
  place_ = {held_offset_ + static_cast<std::int64_t>(next_start_), place_.number + 1};
  text_ = std::string_view(held_).substr(next_start_, length - next_start_);
  next_start_ = std::min(length + (held_.compare(length, 2, "\r\n") == 0 ? 2 : 1), held_.size());
  return true;
}

} // namespace dcl::inputs
