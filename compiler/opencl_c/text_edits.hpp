// A set of changes to a source's text, each at offsets in the text as it was.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "compiler/opencl_c/pointer_flow.hpp"

namespace dcl::opencl_c {

class text_edits {
public:
  /// It follows what has been inserted there before.
  void insert(std::size_t at, const std::string& text) { edits_[{at, at}] += text; }

  /// Of two that share an end, the outer comes first.
  void enclose(text_range inner, const std::string& before, const std::string& after) {
    insert(inner.begin, before);
    edits_[{inner.end, inner.end}].insert(0, after);
  }

  /// Any edit within the old text is dropped with it.
  void replace(text_range old, std::string text) { edits_[{old.begin, old.end}] = std::move(text); }

  /// All that is not replaced keeps its line.
  [[nodiscard]] std::string applied_to(const std::string& text) const {
    std::string edited;
    std::size_t done = 0;
    for (const auto& [range, replacement] : edits_) {
      const auto [begin, end] = range;
      if (begin < done) continue;
      edited.append(text, done, begin - done).append(replacement);
      const auto lost_lines =
          std::ranges::count(std::string_view(text).substr(begin, end - begin), '\n') -
          std::ranges::count(replacement, '\n');
      if (lost_lines > 0) edited.append(lost_lines, '\n');
      done = end;
    }
    return edited.append(text, done);
  }

private:
  std::map<std::pair<std::size_t, std::size_t>, std::string> edits_;
};

} // namespace dcl::opencl_c
