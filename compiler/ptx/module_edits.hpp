// Edits to a PTX module's text, and the text of the instructions that they put in.
#pragma once

#include "compiler/ptx/syntax.hpp"

namespace dcl::ptx {

std::string operand_text(const operand& one);
/// Its predicate as in "@!%p1 ", or "".
std::string predicate_text(const instruction& one);
std::string instruction_text(const instruction& one);

/// All that is not edited stays as the user's compiler wrote it. Edits must not overlap.
class module_edits {
public:
  /// The annotations are removed from the start.
  explicit module_edits(const module& source);

  void replace(text_range old, const std::string& text);
  void insert(std::size_t at, const std::string& text) { replace({at, at}, text); }
  void append_parameters(const parameter_list& to, const std::string& declarations);
  [[nodiscard]] std::string text_of(text_range wanted) const;

private:
  const module& source_;
  /// By where they begin and end.
  std::map<std::pair<std::size_t, std::size_t>, std::string> edits_;
};

} // namespace dcl::ptx
