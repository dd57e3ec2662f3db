// A text table as datasets: all of its numbers, one column by its name, or a struct for each row.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "runtime/files/inputs/formats.hpp"
#include "runtime/files/inputs/table_cells.hpp"
#include "runtime/files/inputs/table_survey.hpp"

namespace dcl::inputs {
namespace {

template <typename Value>
bool parse_whole(std::string_view text, Value& value) {
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  return fault == std::errc() && end == text.data() + text.size();
}

/// Integers are read as integers, since a double does not hold all of 64 bits.
scalar read_as_for(scalar wanted) {
  return is_real(wanted) ? scalar::f64 : wanted == scalar::u64 ? scalar::u64 : scalar::i64;
}

/// It has two dimensions, or only one if its item takes all of its columns.
class table_part final : public dataset {
public:
  table_part(const stamped_file& file, const table_survey& table, std::vector<std::size_t> columns)
      : file_(file), table_(table), columns_(std::move(columns)) {}

  void read(const hyperslab& part, std::byte* to) override {
    const bool is_grid = extents.size() == 2;
    const int64_t count = is_grid ? part.extents[1] : std::ssize(columns_);
    for (int64_t i = 0; i < part.extents[0]; ++i) {
      go_to(part.start[0] + i * part.step[0]);
      for (int64_t j = 0; j < count; ++j, to += sizeof(double)) {
        read_cell(columns_[is_grid ? part.start[1] + j * part.step[1] : j],
                  item.leaves[is_grid ? 0 : j].type, to);
      }
    }
  }

  void rest() override {
    lines_.reset();
    cells_ = std::vector<std::string_view>();
  }

private:
  void go_to(int64_t row) {
    if (lines_ && row == row_) return;
    const table_survey::row_start& near =
        *(std::ranges::upper_bound(table_.index, row, {}, &table_survey::row_start::row) - 1);
    if (!lines_ || row < row_ || near.row > row_ + 1) {
      lines_.emplace(file_, near.place);
      row_ = near.row - 1;
    }
    while (row_ < row) {
      if (!lines_->next()) refuse("it is cut short");
      row_ += is_remark(lines_->text()) ? 0 : 1;
    }
    split_cells(lines_->text(), table_.head.separator, cells_);
  }

  void read_cell(std::size_t column, scalar type, std::byte* to) {
    if (column >= cells_.size()) refuse("it is cut short");
    const std::string_view text = plain_number(cells_[column], table_.decimal_mark, scratch_);
    const auto put = [&](auto value) { std::memcpy(to, &value, sizeof value); };
    if (std::int64_t whole = 0; type == scalar::i64 && parse_whole(text, whole)) return put(whole);
    if (std::uint64_t whole = 0; type == scalar::u64 && parse_whole(text, whole)) return put(whole);
    const auto refuse_cell = [&](const char* why) {
      refuse(fmt::format("'{:.40}' on line {}, in column {}, {}", cells_[column],
                         lines_->place().number, column + 1, why));
    };
    double value = std::nan("");
    if (!text.empty() && !parse_whole(text, value)) {
      if (text.find('-', 1) == std::string_view::npos) refuse_cell("is too large for any type");
      value = text.starts_with('-') ? -0.0 : 0.0;
    }
    if (type == scalar::f64) return put(value);
    if (value != std::trunc(value)) refuse_cell("is not a whole number, as the buffer needs");
    if (std::abs(value) > 0x1p53 || (type == scalar::u64 && value < 0))
      refuse_cell("does not fit the buffer's type exactly");
    put(static_cast<std::int64_t>(value));
  }

  const stamped_file& file_;
  const table_survey& table_;
  std::vector<std::size_t> columns_;
  std::optional<line_reader> lines_;
  /// The row that `lines_` is at, and its cells.
  int64_t row_ = 0;
  std::vector<std::string_view> cells_;
  std::string scratch_;
};

/// The dataset with no name is the whole table.
class table_file final : public input_file {
public:
  explicit table_file(stamped_file opened) : input_file(std::move(opened)), table_(file) {
    const std::size_t named = table_.head.header.empty() ? 0 : table_.head.header.back().size();
    for (std::size_t i = table_.least_cells; i < table_.columns.size(); ++i) {
      const table_survey::column& next = table_.columns[i];
      has_surplus_ = has_surplus_ || next.has_number || (next.first_stray >= 0 && i >= named);
    }
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const std::vector<std::string>& line : table_.head.header)
      std::ranges::remove_copy(line, std::back_inserter(all), "");
    return all;
  }

  [[nodiscard]] bool has(const std::string& name) const override {
    return !columns_named(name).empty();
  }

  [[nodiscard]] std::optional<std::string> dataset_for(const std::string& /*name*/) const override {
    return "";
  }

  [[nodiscard]] std::unique_ptr<dataset> open(const std::string& name,
                                              const type& element) const override {
    const bool is_grid = name.empty() && element.fields.empty();
    std::vector<std::size_t> columns = is_grid ? columns_of_numbers() : std::vector<std::size_t>();
    item_layout item{sizeof(double), {{read_as_for(element.component), 0}}};
    if (!element.fields.empty()) {
      if (!name.empty()) {
        file.refuse(fmt::format(
            "one column cannot fill the struct {}\nGive the whole table, as --input {}={}.",
            element.name, name, file.path()));
      }
      item = struct_item(element, columns);
    } else if (!is_grid) {
      columns = {column_named(name)};
    }
    for (const std::size_t column : columns) check_column(column, element);
    auto part = std::make_unique<table_part>(file, table_, columns);
    part->title = name.empty() ? "the table " + file.path() : title_of("column", name);
    part->extents = {table_.rows};
    if (is_grid) part->extents.push_back(std::ssize(columns));
    part->item = std::move(item);
    part->shape_hint =
        fmt::format("Its rows begin on line {}, and {} part its cells.{}",
                    table_.head.first_row.number, separator_name(), raw_hint(element));
    return part;
  }

  [[nodiscard]] std::string why_missing(const std::string& name) const override {
    return fmt::format("{1} {2}. To load all of that table, give --input {0}={1}.", name,
                       file.path(),
                       table_.head.header.empty() ? "has no header" : "has no such column");
  }

private:
  /// Letter case counts only between names that differ in nothing else.
  [[nodiscard]] std::vector<std::size_t> columns_named(const std::string& name) const {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> alike;
    for (std::size_t i = 0; i < table_.columns.size() && !name.empty(); ++i) {
      const auto has_name = [&](const auto& test) {
        return std::ranges::any_of(table_.head.header, [&](const std::vector<std::string>& line) {
          return i < line.size() && test(line[i]);
        });
      };
      if (has_name([&](const std::string& cell) { return cell == name; })) exact.push_back(i);
      if (has_name([&](const std::string& cell) { return lower_case(cell) == lower_case(name); }))
        alike.push_back(i);
    }
    return exact.empty() ? alike : exact;
  }

  [[nodiscard]] std::size_t column_named(const std::string& name) const {
    const std::vector<std::size_t> found = columns_named(name);
    if (found.empty()) file.refuse(fmt::format("its header names no column '{}'", name));
    if (found.size() > 1) {
      file.refuse(fmt::format("its header has the name '{}' twice, in columns {} and {}", name,
                              found[0] + 1, found[1] + 1));
    }
    return found[0];
  }

  /// Leaves out row names, columns of words under a header, and empty columns with no name.
  [[nodiscard]] std::vector<std::size_t> columns_of_numbers() const {
    const auto& header = table_.head.header;
    std::vector<std::size_t> kept;
    for (std::size_t i = table_.head.has_row_names ? 1 : 0; i < table_.columns.size(); ++i) {
      const table_survey::column& next = table_.columns[i];
      const bool is_named = std::ranges::any_of(header, [&](const std::vector<std::string>& line) {
        return i < line.size() && !line[i].empty();
      });
      const bool is_left_out = next.first_stray >= 0 ? is_named : !is_named && !next.has_missing;
      if (next.has_number || next.has_malformed || !is_left_out) kept.push_back(i);
    }
    if (kept.empty()) file.refuse("it has no column of numbers");
    return kept;
  }

  item_layout struct_item(const type& element, std::vector<std::size_t>& columns) const {
    item_layout item;
    for (const field& member : element.fields) {
      if (!member.extents.empty() || !member.of.fields.empty() || member.of.lanes > 1) {
        file.refuse(fmt::format("a table fills only structs of scalars, and {} has the field '{}'",
                                element.name, member.name));
      }
      columns.push_back(column_named(member.name));
      item.leaves.push_back({read_as_for(member.of.component), item.bytes});
      item.bytes += sizeof(double);
    }
    return item;
  }

  void check_column(std::size_t column, const type& element) const {
    if (const auto stray = table_.columns[column].first_stray; stray >= 0) {
      const table_witness& cell = table_.strays[stray];
      file.refuse(fmt::format(
          "'{}' on line {}, in column {}, is not a number\nWrite a plain number or NaN, or put # "
          "before a line that is no row, such as a header with numbers in it. With --input {}, "
          "each load takes the column of its "
          "name.{}",
          cell.text, cell.line, column + 1, file.path(), raw_hint(element)));
    }
    if (column >= table_.least_cells || has_surplus_) {
      file.refuse(fmt::format(
          "its rows differ in length: {} part line {} into {} cells, and line {} into {}{}{}",
          separator_name(), table_.narrowest_line, table_.least_cells, table_.widest_line,
          table_.columns.size(),
          table_.head.separator == ',' ? "\nIf those are decimal commas, put the line sep=; first."
                                       : "",
          raw_hint(element)));
    }
  }

  [[nodiscard]] std::string separator_name() const {
    const char separator = table_.head.separator;
    return separator == blanks ? "blanks"
           : separator == '\t' ? "tabs"
           : separator == ','  ? "commas"
           : separator == ';'  ? "semicolons"
                               : fmt::format("'{}' signs", separator);
  }

  static const char* raw_hint(const type& element) {
    return element.bytes == 1 ? "\nTo load the text's own bytes, give --raw NAME." : "";
  }

  table_survey table_;
  /// Whether a longer row has more than empty cells or named remarks, so that its cells may have
  /// shifted.
  bool has_surplus_ = false;
};

} // namespace

std::unique_ptr<input_file> open_table(stamped_file file) {
  return std::make_unique<table_file>(std::move(file));
}

} // namespace dcl::inputs
