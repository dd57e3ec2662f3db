#include "runtime/files/inputs/table_cells.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace dcl::inputs {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t'; }

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t take_digits(std::string_view& text, std::string& to) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  to.append(text.substr(0, count));
  text.remove_prefix(count);
  return count;
}

constexpr std::string_view typographic_minus = "\u2212";

/// A plain space is not among these, since it parts the numbers of many tables.
bool take_thousands_mark(std::string_view& text, char decimal_mark) {
  return take_prefix(text, decimal_mark == '.' ? "," : ".") || take_prefix(text, "'") ||
         take_prefix(text, "\u00a0") || take_prefix(text, "\u202f") || take_prefix(text, "\u2019");
}

/// Such as #DIV/0!, #NAME? and #N/A, at the start of the text.
bool starts_with_error(std::string_view text) {
  if (!take_prefix(text, "#")) return false;
  const std::string_view code = text.substr(0, text.find_first_of(separators));
  if (code == "N/A" || code == "NV") return true;
  // A number that is too wide for its column is shown as a row of these.
  if (code.size() > 2 && code.find_first_not_of('#') == std::string_view::npos)
    return text.size() > code.size() && text[code.size()] != ' ';
  return code.size() > 2 && (code.back() == '!' || code.back() == '?') &&
         std::ranges::none_of(code, [](char c) { return c >= 'a' && c <= 'z'; });
}

bool starts_like_number(std::string_view cell) {
  while (take_prefix(cell, typographic_minus) || take_prefix(cell, "\u20ac") ||
         take_prefix(cell, "\u00a3") || take_prefix(cell, "\u2013") ||
         (!cell.empty() && std::string_view("+-.,($<>~'").find(cell[0]) != std::string::npos &&
          take_prefix(cell, cell.substr(0, 1)))) {
  }
  // The full-width digits share their first two bytes with the full-width signs.
  return (!cell.empty() && is_digit(cell[0])) || cell.starts_with("\xef\xbc") ||
         cell.starts_with("***");
}

/// Most cells are such as -12 and 0.5e-3. It gives the kind of those in one quick pass, and `word`
/// for any that need a closer look.
cell_kind kind_if_plain(std::string_view cell) {
  const auto* at = cell.begin() + (cell[0] == '-' ? 1 : 0);
  const auto skip_digits = [&] {
    const auto* const start = std::exchange(at, std::find_if_not(at, cell.end(), is_digit));
    return at - start;
  };
  const auto skip = [&](char a, char b) {
    return at != cell.end() && (*at == a || *at == b) && ++at;
  };
  if (skip_digits() == 0) return cell_kind::word;
  const bool has_point = skip('.', '.');
  if (has_point && skip_digits() == 3) return cell_kind::word;
  if (skip('e', 'E')) {
    skip('+', '-');
    if (skip_digits() == 0) return cell_kind::word;
  }
  if (at != cell.end()) return cell_kind::word;
  return has_point ? cell_kind::point_number : cell_kind::number;
}

} // namespace

std::string_view without_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  const auto parts = [&](char c) { return separator == blanks ? is_blank(c) : c == separator; };
  const auto starts_comment = [&](std::size_t at) {
    if (line[at] != '#' || at == 0 || !is_blank(line[at - 1])) return false;
    const bool is_in_label = separator != blanks && at > 1 && line[at - 2] >= 'A' &&
                             line.find(separator, at) != std::string_view::npos;
    return !is_in_label && (at + 1 == line.size() || line[at + 1] == ' ');
  };
  for (std::size_t at = 0;; ++at) {
    while (at < line.size() && is_blank(line[at]) && (separator == blanks || line[at] != separator))
      ++at;
    if (separator == blanks && (at == line.size() || starts_comment(at))) return;
    const std::size_t start = at;
    bool is_quoted = false;
    for (; at < line.size() && (is_quoted || !(parts(line[at]) || starts_comment(at))); ++at) {
      if (line[at] == '"' && line[start] == '"') is_quoted = !is_quoted;
    }
    std::string_view cell = without_blanks(line.substr(start, at - start));
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"')
      cell = without_blanks(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    if (at == line.size() || !parts(line[at])) return;
  }
}

std::string_view plain_number(std::string_view cell, char decimal_mark, std::string& scratch) {
  if (decimal_mark == '.' && !cell.empty() && kind_if_plain(cell) != cell_kind::word) return cell;
  scratch.clear();
  if (take_prefix(cell, "-") || take_prefix(cell, typographic_minus)) {
    scratch = "-";
  } else {
    take_prefix(cell, "+");
  }
  if (!cell.empty() && cell[0] >= 'A' && cell.size() <= 8) {
    const std::string name = lower_case(cell);
    if (name == "nan" || name == "inf" || name == "infinity") return scratch += name;
    return !scratch.empty() ? "" : name == "true" ? "1" : name == "false" ? "0" : "";
  }
  const bool may_have_groups = !cell.starts_with('0');
  std::size_t digits = take_digits(cell, scratch);
  while (may_have_groups && digits > 0 && digits <= 3 && take_thousands_mark(cell, decimal_mark)) {
    if (take_digits(cell, scratch) != 3) return "";
  }
  if (take_prefix(cell, {&decimal_mark, 1})) {
    scratch += '.';
    const std::size_t decimals = take_digits(cell, scratch);
    if (decimal_mark == ',' && (decimals == 0 || digits == 0)) return "";
    digits += decimals;
  }
  if (digits == 0) return "";
  // Fortran writes the exponent of a double with a D.
  if (!cell.empty() && std::string_view("eEdD").find(cell[0]) != std::string_view::npos) {
    cell.remove_prefix(1);
    scratch += 'e';
    if (!take_prefix(cell, "+") && take_prefix(cell, "-")) scratch += '-';
    if (take_digits(cell, scratch) == 0) return "";
  }
  return cell.empty() ? std::string_view(scratch) : "";
}

cell_kind kind_of_cell(std::string_view cell) {
  if (cell.empty()) return cell_kind::empty;
  if (const cell_kind kind = kind_if_plain(cell); kind != cell_kind::word) return kind;
  std::string scratch;
  const bool with_point = !plain_number(cell, '.', scratch).empty();
  const auto marks = std::ranges::count_if(cell, [](char c) { return c == '.' || c == ','; });
  if (with_point && marks == 0) return cell_kind::number;
  const bool with_comma = !plain_number(cell, ',', scratch).empty();
  if (with_point) return with_comma ? cell_kind::ambiguous_number : cell_kind::point_number;
  if (with_comma) return cell_kind::comma_number;
  constexpr std::array<std::string_view, 6> missing{"na", "n/a", "#n/a", "<na>", "null", "none"};
  if (std::ranges::count(missing, lower_case(cell.substr(0, 5))) > 0) return cell_kind::missing;
  return starts_like_number(cell) || starts_with_error(cell) ? cell_kind::malformed
                                                             : cell_kind::word;
}

bool is_remark(std::string_view line) {
  const std::string_view text = without_blanks(line);
  if (text.starts_with('#')) return !starts_with_error(text);
  return text.empty() || text.starts_with('%') || text.starts_with("//") || text.starts_with("```");
}

std::size_t plain_text_length(std::string_view bytes) {
  const auto is_control = [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\r' && c != '\f';
  };
  return std::ranges::find_if(bytes, is_control) - bytes.begin();
}

bool looks_like_table(std::string_view head) {
  if (!is_plain_text(head)) return false;
  const bool has_lines = head.find_first_of("\r\n") != std::string_view::npos;
  take_prefix(head, "\ufeff");
  // The pixels of a bright image may be letters and digits too, but have no line ends among them.
  bool has_number = false;
  while (!head.empty()) {
    const std::size_t end = std::min(head.find_first_of("\t;|, \r\n\""), head.size());
    const cell_kind kind = kind_of_cell(head.substr(0, end));
    if (has_lines && (is_number(kind) || kind == cell_kind::malformed)) return true;
    if (!has_lines && kind >= cell_kind::malformed && (end < head.size() || !has_number))
      return false;
    has_number = has_number || is_number(kind);
    head.remove_prefix(std::min(end + 1, head.size()));
  }
  return has_number;
}

} // namespace dcl::inputs
