// The lines of a preprocessed text, as its `#line` directives name them.
#pragma once

#include <fmt/format.h>

#include <map>
#include <regex>
#include <sstream>

namespace dcl::edits {

class line_index {
public:
  explicit line_index(const std::string& text) {
    static const std::regex directive(R"re(#line (\d+) "(.*)")re");
    std::istringstream lines(text);
    std::size_t offset = 0;
    place next;
    for (std::string line; std::getline(lines, line); offset += line.size() + 1) {
      places_[offset] = next;
      ++next.line;
      if (std::smatch parts; line.starts_with("#line") && std::regex_match(line, parts, directive))
        next = {parts[2], std::stol(parts[1])};
    }
  }

  /// "FILE:LINE", for an offset within the text.
  [[nodiscard]] std::string place_of(std::size_t offset) const {
    const place& found = std::prev(places_.upper_bound(offset))->second;
    return fmt::format("{}:{}", found.file, found.line);
  }

private:
  struct place {
    std::string file;
    long line = 1;
  };

  /// By the offset at which each line starts.
  std::map<std::size_t, place> places_;
};

} // namespace dcl::edits
