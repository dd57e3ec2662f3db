#include "runtime/files/inputs/table_head.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "runtime/files/inputs/table_cells.hpp"

namespace dcl::inputs {
namespace {

constexpr std::size_t most_head_lines = 400;
constexpr std::size_t most_head_bytes = 1 << 22;

struct head_line {
  std::string text;
  line_start place;
  /// The last comment above it, without its sign.
  std::string comment;
  std::vector<std::string_view> cells{};
  /// Up to the last cell that is not empty.
  std::size_t width = 0;
  std::size_t numbers = 0;
  std::size_t words = 0;

  void split(char separator) {
    split_cells(text, separator, cells);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const cell_kind kind = kind_of_cell(cells[i]);
      if (kind != cell_kind::empty) width = i + 1;
      numbers += is_number(kind) ? 1 : 0;
      words += kind == cell_kind::word ? 1 : 0;
    }
  }
  [[nodiscard]] bool is_text() const { return words > 0 && numbers == 0; }
  [[nodiscard]] bool starts_with_word() const {
    return width > 0 && kind_of_cell(cells[0]) == cell_kind::word;
  }
  /// As pandas writes the header of a frame whose columns have no names: ",0,1,2".
  [[nodiscard]] bool numbers_the_columns() const {
    for (std::size_t i = 0; i < width; ++i) {
      if (cells[i] != (i == 0 ? "" : std::to_string(i - 1))) return false;
    }
    return width > 1;
  }
};

std::size_t letters_and_digits_in(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char c) { return std::isalnum(c); });
}

/// The one that leaves the fewest letters and digits outside numbers, in lines that are surely
/// rows.
char likeliest_separator(std::span<const head_line> lines) {
  char best = blanks;
  std::size_t least = SIZE_MAX;
  std::vector<std::string_view> cells;
  for (const char separator : separators) {
    std::size_t strays = 0;
    bool is_there = separator == blanks;
    for (const head_line& line : lines.subspan(lines.size() / 2)) {
      split_cells(line.text, separator, cells);
      is_there = is_there || cells.size() > 1;
      strays += letters_and_digits_in(line.text);
      for (const std::string_view cell : cells)
        strays -= kind_of_cell(cell) < cell_kind::malformed ? letters_and_digits_in(cell) : 0;
    }
    if (is_there && strays < least) {
      least = strays;
      best = separator;
    }
  }
  return best;
}

/// Sets the separator if a first line states it, as Excel allows.
std::vector<head_line> head_lines(const stamped_file& file, char& separator) {
  std::vector<head_line> lines;
  std::string comment;
  std::size_t bytes = 0;
  for (line_reader reader(file, {}); lines.size() < most_head_lines &&
                                     (bytes < most_head_bytes || lines.size() < 4) &&
                                     reader.next();) {
    const std::string_view text = reader.text();
    if (lines.empty() && text.size() == 5 && text.starts_with("sep=")) {
      separator = text.back();
    } else if (!is_remark(text)) {
      lines.push_back({std::string(text), reader.place(), std::exchange(comment, {})});
      bytes += text.size();
    } else if (const std::size_t start = text.find_first_not_of("#%/ \t");
               start < text.size() && text[start] != '`') {
      comment = text.substr(start);
    }
  }
  return lines;
}

/// A line with numbers is passed over only if it cannot be a row, so that a damaged row is
/// reported.
std::size_t first_row_among(const std::vector<head_line>& lines, std::size_t width,
                            std::vector<const head_line*>& header, char separator) {
  const auto names_columns = [&](const head_line& line) {
    return line.is_text() && (separator == blanks ? line.width == width : line.width >= width);
  };
  const auto is_above_rows = [](const head_line& line) {
    return line.width == 0 || line.is_text();
  };
  const auto first_names = std::ranges::find_if(lines, [&](const head_line& line) {
    return names_columns(line) || !(is_above_rows(line) || line.starts_with_word());
  });
  const bool has_names = first_names != lines.end() && names_columns(*first_names);
  std::size_t at = has_names ? first_names - lines.begin() : 0;
  for (; at < lines.size(); ++at) {
    const head_line& line = lines[at];
    if (header.empty() && line.numbers_the_columns()) {
      header.push_back(&line);
      return at + 1;
    }
    if (names_columns(line)) header.push_back(&line);
    const bool is_title =
        !has_names && line.starts_with_word() && line.width != width && line.numbers < width;
    if (!is_above_rows(line) && !is_title) break;
  }
  return at;
}

/// Such as "-", "." and "ND", which stand where a number is lacking and name no column.
bool is_placeholder(std::string_view cell) {
  constexpr std::array<std::string_view, 8> words{"nd",  "n.d.", "bdl",     "lod",
                                                  "loq", "nil",  "missing", "unknown"};
  const auto is_mark = [](char c) {
    return std::string_view("-.?*_").find(c) != std::string::npos;
  };
  return kind_of_cell(cell) == cell_kind::missing || std::ranges::all_of(cell, is_mark) ||
         std::ranges::count(words, lower_case(cell)) > 0;
}

/// A line of dashes under a header.
bool is_rule(const head_line& line) {
  return line.text.find_first_not_of("-=+:|,; \t") == std::string::npos &&
         (line.text.find("---") != std::string::npos || line.text.find("===") != std::string::npos);
}

/// A row whose numbers are all lacking has only words, as a header has. This takes such rows out
/// of the header, and returns where the rows then begin: nothing under a header is passed over.
std::size_t with_rows_of_no_numbers(std::span<const head_line> lines, std::size_t first_row,
                                    std::size_t width, std::vector<const head_line*>& header) {
  std::vector<bool> has_numbers(width);
  for (const head_line& line : lines.subspan(first_row)) {
    for (std::size_t i = 0; i < std::min(width, line.width); ++i)
      has_numbers[i] = has_numbers[i] || is_number(kind_of_cell(line.cells[i]));
  }
  std::erase_if(header, [](const head_line* line) { return is_rule(*line); });
  const auto is_row = [&](const head_line* line) {
    bool has_label = false;
    bool has_name = false;
    for (std::size_t i = 0; i < std::min(width, line->width); ++i) {
      if (!is_placeholder(line->cells[i])) (has_numbers[i] ? has_name : has_label) = true;
    }
    // A line of units leaves the columns of words empty.
    return !has_name || (has_label && line != header.front() && header.front()->width == width);
  };
  if (const auto row = std::ranges::find_if(header, is_row); row != header.end()) {
    first_row = *row - lines.data();
    header.erase(row, header.end());
  }
  if (header.empty()) return lines.front().width == 0 && first_row == 1 ? 0 : first_row;
  std::size_t under = header.back() - lines.data() + 1;
  while (under < first_row && is_rule(lines[under])) ++under;
  return under;
}

/// R's write.table gives the column of row names no cell in the header.
bool is_header_of_r(const head_line& above, std::span<const head_line> rows, char separator) {
  if (!above.is_text() || above.cells.size() + 1 != rows.front().cells.size()) return false;
  if (above.text.starts_with('"') && rows.front().text.starts_with('"')) return true;
  std::size_t number = 0;
  return separator != blanks && above.width > 1 &&
         std::ranges::all_of(rows, [&](const head_line& row) {
           return row.width > 0 && row.cells[0] == std::to_string(++number);
         });
}

/// Under a single name, "1,5" is as likely to be one number as two.
bool may_be_one_column(std::span<const head_line> lines, std::size_t first_row) {
  std::string scratch;
  return first_row > 0 && lines[first_row - 1].cells.size() == 1 &&
         std::ranges::all_of(lines.subspan(first_row), [&](const head_line& line) {
           return !plain_number(without_blanks(line.text), ',', scratch).empty();
         });
}

} // namespace

table_head read_table_head(const stamped_file& file) {
  table_head head;
  std::vector<head_line> lines = head_lines(file, head.separator);
  const bool is_stated = head.separator != 0;
  if (!is_stated) head.separator = likeliest_separator(lines);
  std::vector<std::size_t> widths;
  for (head_line& line : lines) {
    line.split(head.separator);
    if (line.width > 0 && !line.is_text()) widths.push_back(line.width);
  }
  const auto refuse_as_empty = [&] {
    file.refuse(file.size() == 0 ? "it is empty"
                : lines.size() < most_head_lines
                    ? "it has no row of numbers"
                    : fmt::format("it has no row of numbers in its first {} lines", lines.size()));
  };
  if (widths.empty()) refuse_as_empty();
  const std::size_t width = std::ranges::max(std::span(widths).subspan(widths.size() / 2));
  std::vector<const head_line*> header;
  std::size_t first_row = first_row_among(lines, width, header, head.separator);
  if (first_row == lines.size()) refuse_as_empty();
  if (first_row > 0 &&
      is_header_of_r(lines[first_row - 1], std::span(lines).subspan(first_row), head.separator)) {
    head_line& names = lines[first_row - 1];
    names.cells.emplace(names.cells.begin());
    ++names.width;
    header = {&names};
  }
  first_row = with_rows_of_no_numbers(lines, first_row, width, header);
  if (!header.empty()) head.header_line = header.back()->place.number;
  const head_line& first = lines[first_row];
  head.first_row = first.place;
  if (!is_stated && head.separator == ',' && may_be_one_column(lines, first_row)) {
    file.refuse(fmt::format(
        "on line {}, '{:.40}' may be one number or two\nPut a first line above the table: sep=; "
        "for decimal commas, or sep=, for two columns.",
        first.place.number, first.text));
  }

  for (const head_line* line : header) {
    head.header.emplace_back(line->cells.begin(), line->cells.end());
    head.has_row_names = header.front()->cells[0].empty() && line->cells[0].empty() &&
                         (head.has_row_names ||
                          std::ranges::count(std::span(line->cells).first(line->width), "") == 1);
  }
  // numpy.savetxt writes the header as a comment.
  std::vector<std::string_view> names;
  split_cells(first.comment, head.separator, names);
  if (header.empty() && !first.comment.empty() && names.size() == first.cells.size())
    head.header.emplace_back(names.begin(), names.end());
  return head;
}

} // namespace dcl::inputs
