#include "icd/program_binary.hpp"

#include <set>
#include <sstream>

namespace dcl::icd {
namespace {

constexpr std::string_view format_line = "dcl OpenCL program, format 1\n";

struct declaration {
  std::string_view text;
  /// Without blanks and directives.
  std::string tokens;
};

/// Of the string, the character or the directive that starts there.
std::size_t length_of_literal(std::string_view text) {
  const char closing = text[0] == '#' ? '\n' : text[0];
  std::size_t at = 1;
  while (at < text.size() && text[at] != closing) at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// It ends with a semicolon outside all braces, or with a function's body.
declaration first_declaration(std::string_view text) {
  std::string tokens;
  bool is_function = false;
  int depth = 0;
  std::size_t at = 0;
  while (at < text.size()) {
    const char next = text[at];
    if (next == '"' || next == '\'' || next == '#') {
      const std::size_t length = length_of_literal(text.substr(at));
      if (next != '#') tokens += text.substr(at, length);
      at += length;
      continue;
    }
    ++at;
    if (next == '{' && depth++ == 0)
      is_function = tokens.ends_with(')') && !tokens.starts_with("typedef");
    if (next == '}') --depth;
    if (std::isspace(static_cast<unsigned char>(next)) == 0) tokens += next;
    if (depth == 0 && (next == ';' || (next == '}' && is_function))) break;
  }
  return {text.substr(0, at), tokens};
}

} // namespace

std::string program_binary::bytes() const {
  return std::string(format_line) + std::to_string(type) + ' ' +
         std::to_string(resolved.text.size()) + '\n' + resolved.options + '\n' + resolved.text;
}

std::optional<program_binary> program_binary::from(std::string_view bytes) {
  if (!bytes.starts_with(format_line)) return std::nullopt;
  std::istringstream rest{std::string(bytes.substr(format_line.size()))};
  program_binary read;
  std::size_t length = 0;
  if (!(rest >> read.type >> length) || rest.get() != '\n' ||
      !std::getline(rest, read.resolved.options))
    return std::nullopt;
  read.resolved.text.assign(std::istreambuf_iterator(rest), {});
  const std::set<cl_program_binary_type> types{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                                               CL_PROGRAM_BINARY_TYPE_LIBRARY,
                                               CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
  if (read.resolved.text.size() != length || !types.contains(read.type)) return std::nullopt;
  return read;
}

std::string linked_text(const std::vector<std::string>& texts) {
  std::string linked;
  std::set<std::string> earlier;
  for (std::string_view left : texts) {
    while (!left.empty()) {
      declaration next = first_declaration(left);
      left.remove_prefix(next.text.size());
      if (next.tokens.empty() || earlier.insert(std::move(next.tokens)).second) linked += next.text;
    }
    linked += '\n';
  }
  return linked;
}

} // namespace dcl::icd
