// The structurer, which turns any control-flow graph into nested statements, with no `goto` and no
// block copied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

namespace dcl::ir {

/// A loop with this count to unroll follows the macro, which the text must be given.
constexpr unsigned tunable_unroll = 1U << 30;
constexpr const char* tunable_unroll_macro = "DCL_UNROLL";

struct flow_block {
  /// With none, the block leaves the function. With several, it chooses one.
  std::vector<std::size_t> successors;
  /// Whether it does nothing but choose, so that it can be part of a longer condition.
  bool is_empty = false;
  /// Whether it may hold a barrier. Such a block is never moved into a loop that it follows.
  bool synchronises = false;
  /// How often to unroll the innermost loop around it. 0 is "wholly".
  std::optional<unsigned> unroll{};
};

/// Block 0 is the entry.
using flow_graph = std::vector<flow_block>;

struct condition {
  enum class kind : std::uint8_t {
    /// Block `subject` chooses its successor number `value`, which is never its last. No block runs
    /// between that one and this test.
    chooses,
    /// Flag `subject` is true.
    flag,
    /// Selector `subject` equals `value`.
    selector,
    /// The `parts`, joined by && or by ||.
    all,
    any
  };
  kind is = kind::chooses;
  std::size_t subject = 0;
  std::size_t value = 0;
  bool is_negated = false;
  std::vector<condition> parts{};
};

condition negated(condition test);

struct control_statement;
using control_sequence = std::list<control_statement>;

struct control_statement {
  enum class kind : std::uint8_t {
    /// Runs block `subject`, and leaves the function if that has no successor. An empty block that
    /// has successors is left out.
    run,
    set_flag,
    set_selector,
    /// `body` if `test` holds, else `otherwise`.
    branch,
    /// Repeats `body` until something leaves it.
    loop,
    break_loop,
    continue_loop
  };
  kind is = kind::run;
  std::size_t subject = 0;
  std::size_t value = 0;
  condition test{};
  control_sequence body{};
  control_sequence otherwise{};
  std::optional<unsigned> unroll{};
};

struct control_tree {
  control_sequence body;
  /// Both kinds of variable are numbered from 0, and are set before they are tested.
  std::size_t flags = 0;
  std::size_t selectors = 0;
};

/// No tree nests deeper, if a branch that is the whole of an `otherwise` is written `else if`.
constexpr std::size_t deepest_control_tree = 80;

/// The tree's size is linear in the graph's. Blocks that cannot be reached are dropped.
control_tree structure(const flow_graph& graph);

} // namespace dcl::ir
