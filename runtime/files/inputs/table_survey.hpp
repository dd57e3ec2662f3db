// One pass over a text table, which finds its shape and what its columns hold. It keeps no values,
// only places from which rows can be found again.
#pragma once

#include "runtime/files/inputs/table_head.hpp"

namespace dcl::inputs {

/// A cell or a row that a message may have to point at. Its line is 0 if there is none.
struct table_witness {
  std::int64_t line = 0;
  std::string text{};

  explicit operator bool() const { return line > 0; }
};

struct table_survey {
  struct column {
    bool has_number = false;
    bool has_missing = false;
    bool has_malformed = false;
    /// The index in `strays` of its first cell that is neither a number nor missing, or -1.
    std::int32_t first_stray = -1;
  };
  struct row_start {
    std::int64_t row = 0;
    line_start place;
  };

  /// Throws input_error if the table can be read in two ways.
  explicit table_survey(const stamped_file& file);

  table_head head;
  char decimal_mark = '.';
  std::int64_t rows = 0;
  std::vector<column> columns;
  std::vector<table_witness> strays;
  /// The fewest cells of a row, and the first lines with the fewest and the most.
  std::size_t least_cells = SIZE_MAX;
  std::int64_t narrowest_line = 0;
  std::int64_t widest_line = 0;
  /// Of the first row, and of one in each 64 KiB after it.
  std::vector<row_start> index;
};

} // namespace dcl::inputs
