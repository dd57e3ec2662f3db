// The user's names, made into identifiers that cannot clash with C++'s or the plan's own.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace dcl::emitter {

/// No name hides another, so a plan means the same whatever C++'s rules for scopes are.
class cpp_names {
public:
  /// `wanted` itself where it can be. The name is taken until its scope is closed.
  std::string take(const std::string& wanted);
  void open_scope() { scope_starts_.push_back(order_.size()); }
  void close_scope();

  /// Names with capitals that have been given out. A system header may have any of them as a macro.
  [[nodiscard]] const std::set<std::string>& possible_macros() const { return possible_macros_; }

private:
  std::set<std::string> taken_;
  std::vector<std::string> order_;
  std::vector<std::size_t> scope_starts_;
  std::set<std::string> possible_macros_;
};

} // namespace dcl::emitter
