#include "compiler/ir/two_way_graph.hpp"

#include <algorithm>

namespace dcl::ir {
namespace {

/// Bounds the brackets in one condition.
constexpr std::size_t most_joined_tests = 16;

std::size_t tests_in(const condition& test) {
  std::size_t count = test.parts.empty() ? 1 : 0;
  for (const condition& part : test.parts) count += tests_in(part);
  return count;
}

condition joined(condition::kind how, condition first, condition second) {
  condition both{how};
  for (condition* part : {&first, &second}) {
    if (part->is == how) {
      both.parts.insert(both.parts.end(), part->parts.begin(), part->parts.end());
    } else {
      both.parts.push_back(std::move(*part));
    }
  }
  return both;
}

bool join_successor(two_way_graph& graph, two_way_node& first, std::size_t side,
                    std::vector<std::size_t>& predecessors) {
  const two_way_node& second = graph.nodes[first.next[side]];
  const std::size_t shared = first.next[1 - side];
  if (second.work || second.next.size() != 2 || predecessors[first.next[side]] != 1 ||
      (second.next[0] != shared && second.next[1] != shared) ||
      tests_in(first.test) + tests_in(second.test) > most_joined_tests)
    return false;
  const bool is_aligned = second.next[1 - side] == shared;
  first.test = joined(side == 0 ? condition::kind::all : condition::kind::any, first.test,
                      is_aligned ? second.test : negated(second.test));
  first.next[side] = second.next[is_aligned ? side : 1 - side];
  if (second.unroll) first.unroll = second.unroll;
  --predecessors[shared];
  return true;
}

} // namespace

condition negated(condition test) {
  if (test.parts.empty()) {
    test.is_negated = !test.is_negated;
    return test;
  }
  test.is = test.is == condition::kind::all ? condition::kind::any : condition::kind::all;
  for (condition& part : test.parts) part = negated(std::move(part));
  return test;
}

std::vector<std::size_t> two_way_graph::reverse_postorder() const {
  std::vector<std::size_t> order;
  std::vector<bool> is_seen(nodes.size());
  std::vector<std::pair<std::size_t, std::size_t>> path{{0, nodes[0].next.size()}};
  while (!path.empty()) {
    auto& [node, edges_left] = path.back();
    if (edges_left == 0) {
      order.push_back(node);
      path.pop_back();
    } else if (const std::size_t next = nodes[node].next[--edges_left]; !is_seen[next]) {
      is_seen[next] = true;
      path.emplace_back(next, nodes[next].next.size());
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

std::vector<std::size_t> two_way_graph::predecessor_counts() const {
  std::vector<std::size_t> counts(nodes.size());
  for (const std::size_t node : reverse_postorder()) {
    for (const std::size_t next : nodes[node].next) ++counts[next];
  }
  return counts;
}

bool two_way_graph::is_inside(std::size_t node, std::size_t loop) const {
  std::size_t around = nodes[node].loop;
  while (loops[around].depth > loops[loop].depth) around = loops[around].parent;
  return around == loop;
}

two_way_graph with_two_way_tests(const flow_graph& graph) {
  two_way_graph out;
  out.nodes.resize(graph.size() + 1);
  out.nodes[0].next = {1};
  for (std::size_t block = 0; block < graph.size(); ++block) {
    const std::vector<std::size_t>& targets = graph[block].successors;
    std::size_t node = block + 1;
    if (!graph[block].is_empty || targets.empty())
      out.nodes[node].work = control_statement{control_statement::kind::run, block};
    out.nodes[node].synchronises = graph[block].synchronises;
    out.nodes[node].unroll = graph[block].unroll;
    if (targets.empty()) continue;
    for (std::size_t choice = 0; choice + 1 < targets.size(); ++choice) {
      if (targets[choice] == targets.back()) continue;
      if (!out.nodes[node].next.empty()) {
        out.nodes[node].next.push_back(out.nodes.size());
        node = out.nodes.size();
        out.nodes.emplace_back();
      }
      out.nodes[node].test = {condition::kind::chooses, block, choice};
      out.nodes[node].next = {targets[choice] + 1};
    }
    out.nodes[node].next.push_back(targets.back() + 1);
  }
  return out;
}

void join_short_circuits(two_way_graph& graph) {
  std::vector<std::size_t> predecessors = graph.predecessor_counts();
  std::vector<std::size_t> postorder = graph.reverse_postorder();
  std::reverse(postorder.begin(), postorder.end());
  for (const std::size_t node : postorder) {
    two_way_node& first = graph.nodes[node];
    while (first.next.size() == 2 && (join_successor(graph, first, 0, predecessors) ||
                                      join_successor(graph, first, 1, predecessors))) {
    }
  }
}

} // namespace dcl::ir
