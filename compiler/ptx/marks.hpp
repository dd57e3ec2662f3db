// Marks in generated text, which carry the places of a kernel's accesses through its translation.
#pragma once

#include <fmt/format.h>

#include <sstream>

#include "compiler/ptx/fault.hpp"

namespace dcl::ptx {

/// No text that is written has it otherwise.
constexpr char mark_edge = '\1';

inline std::string mark_of(const position& where) {
  return fmt::format("{0}{1},{2},{3}{0}", mark_edge, where.line, where.source.file,
                     where.source.line);
}

/// Puts what `text_for(position)` gives in place of each mark.
template <typename Text>
std::string replace_marks(const std::string& marked, Text text_for) {
  std::string text;
  std::istringstream pieces(marked);
  for (std::string piece; std::getline(pieces, piece, mark_edge);) {
    text += piece;
    position where;
    char between = 0;
    if (pieces >> where.line >> between >> where.source.file >> between >> where.source.line >>
        between)
      text += text_for(where);
  }
  return text;
}

inline std::string without_marks(const std::string& marked) {
  return replace_marks(marked, [](const position&) { return ""; });
}

} // namespace dcl::ptx
