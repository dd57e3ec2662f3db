// The structurer's working graph, and the stages that prepare it, in order.
#pragma once

#include "compiler/ir/control_tree.hpp"

namespace dcl::ir {

constexpr std::size_t no_node = SIZE_MAX;

struct two_way_node {
  /// Runs a block or sets a selector.
  std::optional<control_statement> work{};
  /// At most two, which differ. The first is taken if `test` holds.
  std::vector<std::size_t> next{};
  condition test{};
  bool synchronises = false;
  std::optional<unsigned> unroll{};
  /// The innermost one.
  std::size_t loop = 0;
};

struct natural_loop {
  std::size_t header = 0;
  std::size_t parent = 0;
  std::size_t depth = 0;
  std::optional<unsigned> unroll{};
};

struct two_way_graph {
  /// Node 0 is the entry, and no edge leads to it.
  std::vector<two_way_node> nodes;
  /// Loop 0 stands for the whole function. A loop comes after its parent.
  std::vector<natural_loop> loops{natural_loop{}};
  std::size_t selectors = 0;

  /// The nodes that can be reached. Only an edge that closes a cycle leads backwards in it.
  [[nodiscard]] std::vector<std::size_t> reverse_postorder() const;
  [[nodiscard]] std::vector<std::size_t> predecessor_counts() const;
  [[nodiscard]] bool is_inside(std::size_t node, std::size_t loop) const;
};

/// A choice among many becomes a chain of tests.
two_way_graph with_two_way_tests(const flow_graph& graph);

/// Joins tests that share a target with && and ||.
void join_short_circuits(two_way_graph& graph);

/// Gives every cycle one header. Where it had several entries, that header tests a selector.
void find_loops(two_way_graph& graph);

/// Moves the `x` of `if (c) { x; break; }` into its loop, where that spares a flag.
void absorb_loop_exits(two_way_graph& graph);

} // namespace dcl::ir
