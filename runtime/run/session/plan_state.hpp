// The loops and variables of a running plan, and the place that it seeks.
#pragma once

#include "dcl/plan/resuming.hpp"
#include "runtime/files/checkpoint/plan_position.hpp"

namespace dcl::session {

/// Its value, or a table's.
void describe_variable(kept::address variable, checkpoint::plan_position::variable& into);

class plan_state {
public:
  void seek(checkpoint::plan_position saved) { sought_ = std::move(saved); }
  [[nodiscard]] bool is_seeking() const { return sought_.has_value(); }
  [[nodiscard]] bool reaches(int loop_number) const {
    return !sought_ || sought_->loops.back().number <= loop_number;
  }

  /// While the plan seeks, these restore what they are given.
  void open(loop& opened);
  void keep(const char* name, kept::address variable);
  /// Each undoes the last of those.
  void close() { loops_.pop_back(); }
  void drop() { variables_.pop_back(); }

  /// How much of the outermost `for` is done, or -1 outside one.
  [[nodiscard]] double fraction() const;
  /// It allocates nothing if `into` has held the same loops and variables before.
  void describe(checkpoint::plan_position& into) const;
  /// In the order of a place's.
  [[nodiscard]] std::vector<kept::address> variables() const;

private:
  std::vector<const loop*> loops_;
  std::vector<std::pair<std::string, kept::address>> variables_;
  std::optional<checkpoint::plan_position> sought_;
};

} // namespace dcl::session
