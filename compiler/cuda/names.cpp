#include "compiler/cuda/names.hpp"

#include <cxxabi.h>

#include <cctype>
#include <charconv>
#include <map>
#include <memory>
#include <string_view>

namespace dcl::cuda {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// nvcc puts what is `static` in a namespace whose name differs from run to run.
void drop_unnamed_namespaces(std::string& text) {
  for (const std::string_view start : {"(anonymous namespace)", "_INTERNAL_"}) {
    for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
      const std::size_t colons = text.find("::", at);
      if (colons == std::string::npos || (at > 0 && is_word_character(text[at - 1]))) {
        ++at;
      } else {
        text.erase(at, colons + 2 - at);
      }
    }
  }
}

/// Without blanks, and without the suffixes of integers, so that `256u` is `256`.
std::string plain(const std::string& name) {
  std::string kept;
  bool in_number = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (i == 0 || !is_word_character(name[i - 1])) in_number = c >= '0' && c <= '9';
    const bool is_suffix = in_number && std::string_view("uUlL").find(c) != std::string_view::npos;
    if (c != ' ' && !is_suffix) kept += c;
  }
  return kept;
}

} // namespace

source_name name_of_symbol(const std::string& symbol) {
  // For separate compilation, nvcc puts the length of the file's id and that id before a static
  // name.
  if (constexpr std::string_view prefix = "__nv_static_"; symbol.starts_with(prefix)) {
    std::size_t length = 0;
    const char* const digits_end =
        std::from_chars(symbol.data() + prefix.size(), symbol.data() + symbol.size(), length).ptr;
    const std::size_t id = digits_end - symbol.data() + 1;
    if (length < symbol.size() && id + length + 1 < symbol.size())
      return name_of_symbol(symbol.substr(id + length + 1));
  }
  if (!symbol.starts_with("_Z")) return {symbol, symbol};
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return {symbol, symbol};
  std::string text = demangled.get();
  drop_unnamed_namespaces(text);

  // The name ends at the parameters, and starts after a template's result type.
  std::size_t end = text.size();
  std::size_t start = end;
  for (int open = 0; start > 0 && (open > 0 || text[start - 1] != ' '); --start) {
    const char c = text[start - 1];
    open += c == ')' || c == '>' ? 1 : c == '(' || c == '<' ? -1 : 0;
    if (c == '(' && open == 0 && end == text.size()) end = start - 1;
  }
  return {text, text.substr(start, end - start)};
}

std::string without_arguments(const std::string& name) { return name.substr(0, name.find('<')); }

bool ends_in(const std::string& name, const std::string& written) {
  return name == written || name.ends_with("::" + written);
}

std::vector<std::string> symbols_meant(const std::string& written,
                                       const std::vector<std::string>& symbols) {
  const std::string wanted = plain(written);
  std::map<int, std::vector<std::string>> by_distance;
  for (const std::string& symbol : symbols) {
    const std::string whole = plain(name_of_symbol(symbol).name);
    const std::string name =
        wanted.find('<') == std::string::npos ? without_arguments(whole) : whole;
    if (symbol == written || ends_in(name, wanted)) {
      const int distance =
          symbol == written ? 0 : 1 + (name != wanted ? 2 : 0) + (name != whole ? 1 : 0);
      by_distance[distance].push_back(symbol);
    }
  }
  return by_distance.empty() ? std::vector<std::string>() : by_distance.begin()->second;
}

} // namespace dcl::cuda
