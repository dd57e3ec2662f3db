#include "compiler/ptx/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace dcl::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }
bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

} // namespace

lexer::lexer(std::string_view text) : text_(text) {
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  // Text that was saved from NVRTC keeps its terminator.
  while (text_.ends_with('\0')) text_.remove_suffix(1);
  next_ = scan();
}

token lexer::take() {
  taken_offset_ = at_;
  return std::exchange(next_, scan());
}

bool lexer::accept(std::string_view text) {
  if (!is_at(text)) return false;
  take();
  return true;
}

void lexer::expect(std::string_view text) {
  if (!accept(text)) refuse(fmt::format("'{}'", text));
}

token lexer::expect(token::form kind, std::string_view wanted) {
  if (!is_at(kind)) refuse(wanted);
  return take();
}

void lexer::skip_line(int line) {
  while (!is_at(token::form::end) && next_.where.line == line) take();
}

void lexer::refuse(std::string_view wanted) const {
  constexpr std::size_t most_shown = 60;
  throw fault(next_.where,
              fmt::format("expected {}, not {}", wanted,
                          is_at(token::form::end) ? "the end of the file"
                          : is_at(token::form::string)
                              ? "a string"
                              : fmt::format("'{}'", next_.text.substr(0, most_shown))));
}

char lexer::ahead(std::size_t distance) const {
  return at_ + distance < text_.size() ? text_[at_ + distance] : '\0';
}

position lexer::here() const { return {line_, static_cast<int>(at_ - line_start_) + 1}; }

void lexer::advance(std::size_t count) {
  for (const std::size_t end = at_ + count; at_ < end; ++at_) {
    if (text_[at_] != '\n') continue;
    ++line_;
    line_start_ = at_ + 1;
  }
}

void lexer::skip_blanks() {
  while (true) {
    if (ahead() == ' ' || (ahead() >= '\t' && ahead() <= '\r')) {
      advance(1);
    } else if (ahead() == '/' && ahead(1) == '/') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (ahead() == '/' && ahead(1) == '*') {
      const std::size_t end = text_.find("*/", at_ + 2);
      if (end == std::string_view::npos) throw fault(here(), "this comment is never closed");
      advance(end + 2 - at_);
    } else {
      return;
    }
  }
}

token lexer::scan() {
  skip_blanks();
  const position where = here();
  const std::size_t start = at_;
  const token::form kind = scan_form();
  return {kind, text_.substr(start, at_ - start), where};
}

token::form lexer::scan_form() {
  if (at_ == text_.size()) return token::form::end;
  const position where = here();
  const char first = text_[at_++];
  if (is_digit(first) || (first == '.' && is_digit(ahead()))) {
    const bool is_decimal = first != '0' || !is_letter(ahead()) || (ahead() | ' ') == 'e';
    while (is_in_name(ahead()) || ahead() == '.' ||
           (is_decimal && (text_[at_ - 1] | ' ') == 'e' && (ahead() == '-' || ahead() == '+'))) {
      ++at_;
    }
    return token::form::number;
  }
  if (first == '.' && is_in_name(ahead())) {
    while (is_in_name(ahead())) ++at_;
    return token::form::directive;
  }
  if (is_in_name(first) || (first == '%' && is_in_name(ahead()))) {
    while (is_in_name(ahead()) || (ahead() == '.' && is_in_name(ahead(1))) ||
           (ahead() == ':' && ahead(1) == ':' && is_in_name(ahead(2)))) {
      at_ += ahead() == ':' ? 2 : 1;
    }
    return token::form::word;
  }
  if (first == '"') {
    while (ahead() != '"') {
      if (at_ >= text_.size() || ahead() == '\n') throw fault(where, "this string is never closed");
      at_ += ahead() == '\\' && ahead(1) != '\n' ? 2 : 1;
    }
    ++at_;
    return token::form::string;
  }
  if (first == '#') {
    throw fault(where, "PTX must not need the C preprocessor; run it through cpp -P first");
  }
  if (first < ' ' || first > '~') {
    throw fault(where, fmt::format("the byte 0x{:02X} has no meaning in PTX, which is ASCII text",
                                   static_cast<unsigned char>(first)));
  }
  return token::form::mark;
}

} // namespace dcl::ptx
