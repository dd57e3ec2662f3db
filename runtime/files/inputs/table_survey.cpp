#include "runtime/files/inputs/table_survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/files/inputs/table_cells.hpp"

namespace dcl::inputs {
namespace {

/// The first numbers that bear on which decimal mark a table has.
struct decimal_evidence {
  table_witness point;
  table_witness comma;
  table_witness ambiguous;

  void note(cell_kind kind, std::string_view cell, std::int64_t line, char separator) {
    if (kind == cell_kind::number) return;
    // Programs write 1.234 in any table, and spreadsheets that mean 1234 by it use semicolons.
    const bool is_in_doubt = separator == ';' || cell.find(',') != std::string_view::npos;
    if (kind == cell_kind::ambiguous_number && !is_in_doubt) return;
    table_witness& first = kind == cell_kind::point_number   ? point
                           : kind == cell_kind::comma_number ? comma
                                                             : ambiguous;
    if (!first) first = {line, std::string(cell.substr(0, 40))};
  }

  [[nodiscard]] char mark(const stamped_file& file) const {
    if (point && comma) {
      file.refuse(fmt::format(
          "'{}' on line {} has a decimal point, and '{}' on line {} a decimal comma\nWrite all "
          "numbers in one way.",
          point.text, point.line, comma.text, comma.line));
    }
    if (ambiguous && !point && !comma) {
      file.refuse(fmt::format(
          "the mark in '{}' on line {} may be a decimal mark or part the thousands\nSave the table "
          "with no marks between thousands, or give that number a fourth decimal.",
          ambiguous.text, ambiguous.line));
    }
    return comma ? ',' : '.';
  }
};

/// Whether a row has the label that spreadsheets give to a summary of the rows above.
bool is_summary(const std::vector<std::string_view>& cells) {
  constexpr std::array<std::string_view, 9> labels{
      "total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt", "totale"};
  const std::string_view first = *std::ranges::find_if_not(cells, &std::string_view::empty);
  return first[0] >= 'A' &&
         std::ranges::count(labels, lower_case(first.substr(0, first.find(':')))) > 0;
}

/// Whether a comment could as well be a row with a label such as "#2 pump" or "% fat".
bool may_be_labelled_row(std::string_view remark, char separator, std::size_t width) {
  if (separator == blanks || remark.starts_with("# ") || remark.find_first_of("#%") != 0)
    return false;
  std::vector<std::string_view> cells;
  split_cells(remark, separator, cells);
  return cells.size() == width && std::ranges::any_of(cells, is_number, kind_of_cell);
}

} // namespace

table_survey::table_survey(const stamped_file& file) : head(read_table_head(file)) {
  constexpr std::int64_t index_spacing = 1 << 16;
  decimal_evidence evidence;
  std::int64_t bare_line = 0;
  std::int64_t summary_line = 0;
  std::int64_t doubtful_remark = 0;
  std::vector<std::string_view> cells;
  for (line_reader lines(file, {}); lines.next();) {
    const std::int64_t line = lines.place().number;
    if (doubtful_remark == 0 && head.header_line > 0 && line > head.header_line &&
        is_remark(lines.text()) &&
        may_be_labelled_row(lines.text(), head.separator, head.header.back().size()))
      doubtful_remark = line;
    if (line < head.first_row.number) continue;
    const bool has_only_tabs = head.separator == '\t' && lines.text().starts_with('\t') &&
                               without_blanks(lines.text()).empty();
    if (is_remark(lines.text()) && !has_only_tabs) continue;
    split_cells(lines.text(), head.separator, cells);
    if (std::ranges::all_of(cells, &std::string_view::empty)) {
      if (bare_line == 0) bare_line = line;
      continue;
    }
    if (bare_line != 0) {
      file.refuse(fmt::format(
          "line {} has only empty cells, which may be a gap or a row of missing values\nDelete it, "
          "or write NaN in its cells.",
          bare_line));
    }
    if (index.empty() || lines.place().offset >= index.back().place.offset + index_spacing)
      index.push_back({rows, lines.place()});
    // A footnote may follow a summary.
    if (rows++ > 0 && (summary_line == 0 || std::ranges::any_of(cells, is_number, kind_of_cell)))
      summary_line = is_summary(cells) ? line : 0;
    if (cells.size() < least_cells) {
      least_cells = cells.size();
      narrowest_line = line;
    }
    if (cells.size() > columns.size()) {
      columns.resize(cells.size());
      widest_line = line;
    }
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const cell_kind kind = kind_of_cell(cells[i]);
      column& next = columns[i];
      if (is_number(kind)) evidence.note(kind, cells[i], line, head.separator);
      next.has_number = next.has_number || is_number(kind);
      next.has_missing = next.has_missing || kind == cell_kind::missing;
      next.has_malformed = next.has_malformed || kind == cell_kind::malformed;
      if (kind >= cell_kind::malformed && next.first_stray < 0) {
        next.first_stray = static_cast<std::int32_t>(strays.size());
        strays.push_back({line, std::string(cells[i].substr(0, 40))});
      }
    }
  }
  if (summary_line != 0) {
    file.refuse(
        fmt::format("line {} seems to sum up the rows above it\nPut # before it, or if it is data, "
                    "give it another label.",
                    summary_line));
  }
  if (doubtful_remark != 0 && !columns.empty() && columns[0].first_stray >= 0) {
    file.refuse(fmt::format(
        "line {} may be a comment, or a row whose label starts with that sign\nStart a comment "
        "with '# ', or put the label in quotes.",
        doubtful_remark));
  }
  decimal_mark = evidence.mark(file);
}

} // namespace dcl::inputs
