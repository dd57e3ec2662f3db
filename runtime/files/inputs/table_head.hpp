// What the first lines of a text table show: its separator, its header, and where its rows begin.
#pragma once

#include <vector>

#include "runtime/files/inputs/table_lines.hpp"

namespace dcl::inputs {

struct table_head {
  char separator = 0;
  /// The lines that name the columns, such as a row of names and one of units.
  std::vector<std::vector<std::string>> header;
  /// Whether the first column is the unnamed one in which pandas and R number the rows.
  bool has_row_names = false;
  /// The number of the header's last line, or 0.
  std::int64_t header_line = 0;
  line_start first_row;
};

/// Throws input_error if there is no row of numbers, or the separator is in doubt.
table_head read_table_head(const stamped_file& file);

} // namespace dcl::inputs
