// The changes that make a written meta-function safe to rely on.
#pragma once

#include <map>
#include <set>

#include "dsl/syntax.hpp"

namespace dcl::infer {

struct revision {
  /// The pointers whose clauses go.
  std::set<std::string> dropped;
  /// By pointer, and then by the old word, the new one.
  std::map<std::string, std::map<std::string, std::string>> words;
  /// Statements to add.
  std::string added;
  /// Whether `split none` takes the place of any other `split`.
  bool stays_whole = false;

  [[nodiscard]] bool changes_nothing() const {
    return dropped.empty() && words.empty() && added.empty() && !stays_whole;
  }
};

/// The pointers that a meta-function lists as `unused`.
std::set<std::string> unused_in(const syntax::block& body);

/// Empty if the parser refuses what is added.
std::optional<syntax::kernel> revised(syntax::kernel written, const revision& changes);

} // namespace dcl::infer
