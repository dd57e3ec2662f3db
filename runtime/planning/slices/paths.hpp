// The ways that the work-items of one cell may be taking through a slice. A branch on data is taken
// both ways, so there may be several.
#pragma once

#include "runtime/planning/clauses/cell.hpp"
#include "runtime/planning/slices/slice_program.hpp"

namespace dcl::slices {

/// How much is known of a value. Of two, the later is the worse.
enum class knowledge : std::uint8_t {
  exact,
  /// It would be exact if a part were inspected, with its index buffers read.
  needs_indices,
  none
};

struct register_state {
  knowledge known = knowledge::none;
  /// For a slot of a private array, the width of what was stored there.
  std::uint8_t bits = 0;

  friend bool operator==(register_state, register_state) = default;
};

struct path {
  /// Its variables are the registers.
  clauses::cell over;
  std::vector<register_state> states;
  int at = 0;
  /// The path with the least goes on first, so that paths which part can join again. It is twice
  /// the place of its block, or an odd number at the end of a loop.
  int turn = 0;
  /// The loops that a known condition could have ended in this pass.
  std::uint64_t tested_loops = 0;
  /// The loops whose pass began with no more known than their variables now hold.
  std::uint64_t widened_loops = 0;
  /// Whether it has guessed at no branch.
  bool is_certain = true;

  void set(int held_in, const clauses::affine& value) {
    over.variables[held_in] = value;
    states[held_in] = {knowledge::exact};
  }
  void forget(int held_in, knowledge known) {
    over.variables[held_in] = 0;
    states[held_in] = {known};
  }
};

/// All have the same axes.
class path_set {
public:
  /// For the work-items of these groups, at the start of the program.
  path_set(const slice_program& program, const geometry& sizes, const group_box& groups);
  explicit path_set(path only) : paths_{std::move(only)}, fusable_(0) {}

  [[nodiscard]] bool empty() const { return paths_.empty(); }
  [[nodiscard]] std::size_t size() const { return paths_.size(); }
  /// The one whose turn it is.
  [[nodiscard]] path& current() { return paths_.back(); }
  void end_current() { paths_.pop_back(); }
  /// If the current path waits at the end of a loop, it and its like go back to the top.
  void start_pass();
  /// Puts a copy of the current path in line after it.
  path& fork();
  /// Puts the current path in line, after it has jumped. One that is like another ends. Where too
  /// many meet they become one, which has lost the values that differ.
  void requeue(const slice_program& program, knowledge lost);

  /// A launch starts with an axis for the groups of each dimension and one for their lanes. This
  /// makes one of the two where no live value tells them apart, and says whether it has.
  bool fuse_axes(const slice_program& program);
  /// Keeps the first part, and gives what is left over, if anything.
  std::optional<path_set> divide(const clauses::refinement& needed);

private:
  std::vector<path> paths_;
  /// A bit for each dimension.
  unsigned fusable_ = 0b111;
};

/// Of a dimension, in a launch's first cell.
constexpr int group_axis(int dimension) { return dimension; }
constexpr int lane_axis(int dimension) { return 3 + dimension; }

} // namespace dcl::slices
