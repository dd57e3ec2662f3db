// A PTX instruction's name, split into its operation and its modifiers.
#pragma once

#include <initializer_list>
#include <vector>

#include "compiler/ptx/data_type.hpp"
#include "compiler/ptx/syntax.hpp"

namespace dcl::ptx {

/// Whoever understands a modifier takes it. An instruction with any left over is refused, so none
/// is ever ignored.
class opcode {
public:
  opcode() = default;
  explicit opcode(std::string_view text);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& left() const { return left_; }

  bool take(std::string_view modifier) { return !take_one({modifier}).empty(); }
  /// Gives "" if there is none of them.
  std::string take_one(std::initializer_list<std::string_view> choices);
  void drop_all_like(std::string_view prefix);
  /// The first that is left.
  std::optional<data_type> take_type();
  space take_space();

private:
  std::string name_;
  std::vector<std::string> left_;
};

} // namespace dcl::ptx
