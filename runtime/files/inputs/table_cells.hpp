// The cells of a text table, and numbers as programs and spreadsheets write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dcl::inputs {

/// As a separator, it stands for any run of spaces and tabs.
constexpr char blanks = ' ';
/// In the order in which they are preferred.
constexpr std::string_view separators = "\t;|, ";

/// The cells lose their quotes and the blanks round them. A ` # comment` at the end is dropped.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

enum class cell_kind : std::uint8_t {
  empty,
  /// Such as NA.
  missing,
  /// The same number, whether the decimal mark is a point or a comma.
  number,
  point_number,
  comma_number,
  /// A different number for each decimal mark, as 1.234 is.
  ambiguous_number,
  /// It starts like a number and is none, or is a spreadsheet's error.
  malformed,
  word
};

cell_kind kind_of_cell(std::string_view cell);
constexpr bool is_number(cell_kind kind) {
  return kind >= cell_kind::number && kind <= cell_kind::ambiguous_number;
}

/// The number as std::from_chars reads it, or "" if there is none with this decimal mark. The
/// result may lie in `scratch`.
std::string_view plain_number(std::string_view cell, char decimal_mark, std::string& scratch);

/// Whether a line is blank, a comment or a Markdown fence.
bool is_remark(std::string_view line);
/// The length of what comes before the first control character that does not lay out text.
std::size_t plain_text_length(std::string_view bytes);
inline bool is_plain_text(std::string_view bytes) {
  return plain_text_length(bytes) == bytes.size();
}
/// Whether the start of a file is text with numbers in it.
bool looks_like_table(std::string_view head);

std::string_view without_blanks(std::string_view text);
/// Changes only ASCII.
std::string lower_case(std::string_view text);

} // namespace dcl::inputs
