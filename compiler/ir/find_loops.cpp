// A loop is a strongly connected component. Without its header, its own components are its inner
// loops.
#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/two_way_graph.hpp"

namespace dcl::ir {
namespace {

/// At this depth every node of a loop counts as an entry, which leaves it no inner loop. That
/// bounds both the nesting and the time.
constexpr std::size_t deepest_loop = 20;

using node_list = std::vector<std::size_t>;

class loop_finder {
public:
  explicit loop_finder(two_way_graph& graph) : graph_(graph), nodes_(graph.nodes) {}

  void split(std::size_t loop, const node_list& members) {
    const std::size_t first_inner = graph_.loops.size();
    std::vector<node_list> cycles = cycles_among(loop, members);
    for (const node_list& cycle : cycles) {
      for (const std::size_t node : cycle) nodes_[node].loop = graph_.loops.size();
      graph_.loops.push_back({no_node, loop, graph_.loops[loop].depth + 1});
    }

    std::vector<std::vector<edge>> entering(cycles.size());
    for (const std::size_t node : members) {
      for (std::size_t side = 0; side < nodes_[node].next.size(); ++side) {
        const std::size_t entered = nodes_[nodes_[node].next[side]].loop;
        if (entered >= first_inner && entered != nodes_[node].loop)
          entering[entered - first_inner].push_back({node, side});
      }
    }
    for (std::size_t i = 0; i < cycles.size(); ++i)
      give_header(first_inner + i, cycles[i], entering[i]);
    for (std::size_t i = 0; i < cycles.size(); ++i) split(first_inner + i, cycles[i]);
  }

private:
  struct edge {
    std::size_t from;
    std::size_t side;
  };

  std::size_t& target_of(edge taken) { return nodes_[taken.from].next[taken.side]; }

  /// Tarjan's algorithm, with a stack of our own.
  std::vector<node_list> cycles_among(std::size_t loop, const node_list& members) {
    constexpr std::size_t finished = no_node;
    number_.resize(nodes_.size());
    lowest_.resize(nodes_.size());
    for (const std::size_t node : members) number_[node] = 0;
    number_[graph_.loops[loop].header] = finished;

    std::vector<node_list> cycles;
    node_list open;
    std::vector<edge> path;
    std::size_t count = 0;
    const auto visit = [&](std::size_t node) {
      number_[node] = lowest_[node] = ++count;
      open.push_back(node);
      path.push_back({node, 0});
    };
    for (const std::size_t root : members) {
      if (number_[root] == 0) visit(root);
      while (!path.empty()) {
        const std::size_t node = path.back().from;
        const node_list& next = nodes_[node].next;
        if (path.back().side < next.size()) {
          const std::size_t target = next[path.back().side++];
          if (nodes_[target].loop != loop) continue;
          lowest_[node] =
              std::min(lowest_[node], number_[target] == 0 ? finished : number_[target]);
          if (number_[target] == 0) visit(target);
          continue;
        }
        path.pop_back();
        if (lowest_[node] < number_[node]) {
          lowest_[path.back().from] = std::min(lowest_[path.back().from], lowest_[node]);
          continue;
        }
        node_list component;
        for (; number_[node] != finished; open.pop_back()) {
          component.push_back(open.back());
          number_[open.back()] = finished;
        }
        if (component.size() > 1 || std::count(next.begin(), next.end(), node) > 0)
          cycles.push_back(std::move(component));
      }
    }
    return cycles;
  }

  void give_header(std::size_t loop, node_list& members, std::vector<edge>& edges) {
    std::map<std::size_t, std::size_t> entries;
    for (const edge entering : edges) entries.try_emplace(target_of(entering), entries.size());
    if (graph_.loops[loop].depth == deepest_loop) {
      for (const std::size_t node : members) entries.try_emplace(node, entries.size());
    }
    if (entries.size() == 1) {
      graph_.loops[loop].header = entries.begin()->first;
      return;
    }

    for (const std::size_t node : members) {
      for (std::size_t side = 0; side < nodes_[node].next.size(); ++side) {
        if (entries.contains(nodes_[node].next[side])) edges.push_back({node, side});
      }
    }
    const std::size_t selector = graph_.selectors++;
    const std::size_t header = nodes_.size();
    graph_.loops[loop].header = header;
    for (auto entry = entries.begin(); std::next(entry) != entries.end(); ++entry) {
      const bool is_last_test = std::next(entry, 2) == entries.end();
      members.push_back(nodes_.size());
      nodes_.push_back(
          {.next = {entry->first, is_last_test ? std::next(entry)->first : nodes_.size() + 1},
           .test = {condition::kind::selector, selector, entry->second},
           .loop = loop});
    }
    for (const edge diverted : edges) {
      const bool is_inner = nodes_[diverted.from].loop == loop;
      if (is_inner) members.push_back(nodes_.size());
      const std::size_t value = entries.at(std::exchange(target_of(diverted), nodes_.size()));
      nodes_.push_back(
          {.work = control_statement{control_statement::kind::set_selector, selector, value},
           .next = {header},
           .loop = is_inner ? loop : graph_.loops[loop].parent});
    }
  }

  two_way_graph& graph_;
  std::vector<two_way_node>& nodes_;
  node_list number_;
  node_list lowest_;
};

} // namespace

void find_loops(two_way_graph& graph) {
  loop_finder(graph).split(0, graph.reverse_postorder());
  for (const two_way_node& node : graph.nodes) {
    if (node.unroll) graph.loops[node.loop].unroll = node.unroll;
  }
}

void absorb_loop_exits(two_way_graph& graph) {
  const std::vector<std::size_t> predecessors = graph.predecessor_counts();
  std::vector<node_list> exits(graph.loops.size());
  for (const std::size_t node : graph.reverse_postorder()) {
    const std::size_t loop = graph.nodes[node].loop;
    for (const std::size_t next : graph.nodes[node].next) {
      if (!graph.is_inside(next, loop)) exits[loop].push_back(next);
    }
  }
  const auto can_move = [&](std::size_t node) {
    return predecessors[node] == 1 && graph.nodes[node].next.size() < 2 &&
           !graph.nodes[node].synchronises;
  };
  const auto destination = [&](std::size_t node) {
    if (!can_move(node)) return node;
    return graph.nodes[node].next.empty() ? no_node : graph.nodes[node].next[0];
  };
  for (std::size_t loop = 1; loop < exits.size(); ++loop) {
    std::map<std::size_t, std::size_t> arrivals;
    for (const std::size_t node : exits[loop]) ++arrivals[destination(node)];
    // If every exit returns, one of them still follows the loop.
    if (arrivals.size() == 1 && arrivals.contains(no_node)) exits[loop].pop_back();
    for (const std::size_t node : exits[loop]) {
      if (can_move(node) && (destination(node) == no_node || arrivals[destination(node)] > 1))
        graph.nodes[node].loop = loop;
    }
  }
}

} // namespace dcl::ir
