// The stage of the structurer that decides where in the control tree each node goes, and which
// nodes need a guard.
//
// With its inner loops shrunk to points, the body of a loop has no cycle. A region of it is a node
// and all that the node dominates. A region with one way in goes in an arm of the branch that
// leads to it. Any other follows its dominator's branch. To jump to a follower, control raises the
// follower's flag and falls out of whatever it is in, past the guards of other followers. A
// follower needs no guard if every jump that falls as far as it is meant for it.
#pragma once

#include "compiler/ir/two_way_graph.hpp"

namespace dcl::ir {

struct jump {
  enum class kind : std::uint8_t { nests, falls, breaks, continues };
  kind is = kind::falls;
  /// A region.
  std::size_t target = 0;
};

struct flow_region {
  enum class kind : std::uint8_t {
    node,
    loop,
    /// Continues a loop, for jumps that come out of its inner loops.
    repeat
  };
  kind is = kind::node;
  /// The node, or else the loop.
  std::size_t subject = 0;
  /// One for each edge of a node. A loop has one, which nests its body.
  std::vector<jump> jumps{};
  std::vector<std::size_t> followers{};
  /// How many edges lead to it.
  std::size_t arrivals = 0;
  /// How many jumps fall out of its end. With none, nothing after it is reached through it.
  std::size_t falling = 0;
  bool is_guarded = false;
  /// Which of two arms is written last: after the branch if the other never falls out, else as
  /// its `else`.
  std::size_t last_arm = 1;
};

/// Region 0 is the function. A region comes before those that it holds or falls to.
std::vector<flow_region> place_regions(const two_way_graph& graph);

/// How many jumps fall out of an arm.
std::size_t falling_from(const std::vector<flow_region>& regions, const jump& arm);

} // namespace dcl::ir
