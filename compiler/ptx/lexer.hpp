// The lexer, which turns PTX text into tokens for the parser.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/ptx/fault.hpp"

namespace dcl::ptx {

struct token {
  enum class form : std::uint8_t {
    end,
    word,      ///< `%tid.x`, `ld.shared::cta.f32`
    directive, ///< `.reg`
    number,
    string,
    mark
  };
  form kind = form::end;
  std::string_view text;
  position where;
};

/// Throws `fault`. The text must outlive the tokens.
class lexer {
public:
  explicit lexer(std::string_view text);

  [[nodiscard]] const token& peek() const { return next_; }
  [[nodiscard]] bool is_at(std::string_view text) const { return next_.text == text; }
  [[nodiscard]] bool is_at(token::form kind) const { return next_.kind == kind; }
  /// Offsets in the text: where the next token begins, and where the last one taken ends.
  [[nodiscard]] std::size_t next_offset() const { return next_.text.data() - text_.data(); }
  [[nodiscard]] std::size_t taken_offset() const { return taken_offset_; }
  /// Less any byte-order mark and terminator.
  [[nodiscard]] std::string_view text() const { return text_; }
  token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  token expect(token::form kind, std::string_view wanted);
  /// For the directives that end with their line.
  void skip_line(int line);
  [[noreturn]] void refuse(std::string_view wanted) const;

private:
  [[nodiscard]] char ahead(std::size_t distance = 0) const;
  [[nodiscard]] position here() const;
  void advance(std::size_t count);
  void skip_blanks();
  token scan();
  token::form scan_form();

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t taken_offset_ = 0;
  std::size_t line_start_ = 0;
  int line_ = 1;
  token next_;
};

} // namespace dcl::ptx
