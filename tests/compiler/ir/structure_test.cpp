#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "compiler/ir/print_tree.hpp"

namespace dcl {
namespace {

using kind = ir::control_statement::kind;
using path = std::vector<std::size_t>;
constexpr std::size_t longest_trace = 300;

/// A block's choice depends on the seed, on the block and on how much work has been done.
std::size_t choice(const ir::flow_graph& graph, std::size_t block, std::size_t done,
                   unsigned seed) {
  std::uint64_t mixed = (block * 1'000'003 + done * 7919 + seed) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ (mixed >> 29U)) * 0xBF58476D1CE4E5B9;
  return (mixed >> 40U) % graph[block].successors.size();
}

path walk_graph(const ir::flow_graph& graph, unsigned seed) {
  path done;
  for (std::size_t block = 0; done.size() < longest_trace;) {
    if (!graph[block].is_empty) done.push_back(block);
    if (graph[block].successors.empty()) break;
    block = graph[block].successors[choice(graph, block, done.size(), seed)];
  }
  return done;
}

class tree_walker {
public:
  tree_walker(const ir::flow_graph& graph, const ir::control_tree& tree, unsigned seed)
      : graph_(graph), seed_(seed), flags_(tree.flags), selectors_(tree.selectors) {
    if (walk(tree.body) != outcome::stopped) throw std::logic_error("control fell off the end");
  }

  path done;

private:
  enum class outcome { fell, broke, continued, stopped };

  bool holds(const ir::condition& test) {
    const auto part_holds = [&](const ir::condition& part) { return holds(part); };
    switch (test.is) {
      case ir::condition::kind::all:
        return std::all_of(test.parts.begin(), test.parts.end(), part_holds);
      case ir::condition::kind::any:
        return std::any_of(test.parts.begin(), test.parts.end(), part_holds);
      case ir::condition::kind::flag: return (flags_[test.subject].value() != 0) != test.is_negated;
      case ir::condition::kind::selector:
        return (selectors_[test.subject].value() == test.value) != test.is_negated;
      default:
        return (choice(graph_, test.subject, done.size(), seed_) == test.value) != test.is_negated;
    }
  }

  outcome walk(const ir::control_sequence& body) {
    for (const ir::control_statement& each : body) {
      outcome result = outcome::fell;
      switch (each.is) {
        case kind::run:
          done.push_back(each.subject);
          if (graph_[each.subject].successors.empty() || done.size() == longest_trace)
            return outcome::stopped;
          break;
        case kind::set_flag: flags_[each.subject] = each.value; break;
        case kind::set_selector: selectors_[each.subject] = each.value; break;
        case kind::branch: result = walk(holds(each.test) ? each.body : each.otherwise); break;
        case kind::loop:
          while (result == outcome::fell || result == outcome::continued) result = walk(each.body);
          if (result == outcome::broke) result = outcome::fell;
          break;
        case kind::break_loop: return outcome::broke;
        case kind::continue_loop: return outcome::continued;
      }
      if (result != outcome::fell) return result;
    }
    return outcome::fell;
  }

  const ir::flow_graph& graph_;
  unsigned seed_;
  std::vector<std::optional<std::size_t>> flags_;
  std::vector<std::optional<std::size_t>> selectors_;
};

struct measures {
  std::size_t statements = 0;
  std::size_t depth = 0;
  std::map<std::size_t, int> runs;

  void add(const ir::control_sequence& body, std::size_t at) {
    depth = std::max(depth, at);
    for (const ir::control_statement& each : body) {
      ++statements;
      if (each.is == kind::run) ++runs[each.subject];
      add(each.body, at + 1);
      const bool is_else_if =
          each.otherwise.size() == 1 && each.otherwise.front().is == kind::branch;
      add(each.otherwise, is_else_if ? at : at + 1);
    }
  }
};

/// Statements for each block and edge.
double checked_growth(const ir::flow_graph& graph, const ir::control_tree& tree) {
  for (unsigned seed = 0; seed < 4; ++seed)
    REQUIRE(tree_walker(graph, tree, seed).done == walk_graph(graph, seed));
  measures found;
  found.add(tree.body, 0);
  REQUIRE(found.depth <= ir::deepest_control_tree);
  REQUIRE(
      std::all_of(found.runs.begin(), found.runs.end(), [](auto run) { return run.second == 1; }));
  std::size_t size = graph.size();
  for (const ir::flow_block& block : graph) size += block.successors.size();
  const double growth = static_cast<double>(found.statements) / static_cast<double>(size);
  REQUIRE(growth <= 3);
  return growth;
}

/// An empty block leads only forwards and to no cycle without work, so that every walk ends.
ir::flow_graph random_graph(std::mt19937& random, std::size_t size) {
  const std::size_t reach = 2 + random() % size;
  const std::size_t backwards = random() % 50;
  ir::flow_graph graph(size);
  for (std::size_t i = 0; i + 1 < size; ++i) {
    const std::size_t count = std::array{1, 1, 2, 2, 2, 2, 2, 2, 3, 5}[random() % 10];
    if (i > 0 && random() % 30 == 0) continue;
    graph[i].is_empty = random() % 3 == 0;
    graph[i].synchronises = !graph[i].is_empty && random() % 8 == 0;
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t step = random() % reach;
      const bool is_back = !graph[i].is_empty && random() % 100 < backwards;
      graph[i].successors.push_back(is_back ? i - std::min(step, i)
                                            : std::min(i + 1 + (k == 0 ? 0 : step), size - 1));
    }
    std::swap(graph[i].successors.front(), graph[i].successors[random() % count]);
  }
  return graph;
}

/// Block i is the statement `bi;`, and its first choice is `ci`. Empty blocks are in `empty`.
std::string text_of(const std::vector<path>& successors, const path& empty = {},
                    const path& barriers = {}) {
  ir::flow_graph graph;
  std::vector<ir::block_text> texts;
  for (const path& next : successors) {
    const std::string i = std::to_string(graph.size());
    graph.push_back({next, std::count(empty.begin(), empty.end(), graph.size()) > 0,
                     std::count(barriers.begin(), barriers.end(), graph.size()) > 0});
    texts.push_back({{(next.empty() ? "return b" : "b") + i + ";"}, {{"c" + i, "!c" + i}}});
  }
  ir::c_names names;
  std::string text;
  for (const char c : print_tree(ir::structure(graph), texts, names)) {
    if (c != '\n' && c != ' ') {
      text += c;
    } else if (!text.empty() && text.back() != ' ') {
      text += ' ';
    }
  }
  return text;
}

TEST_CASE("random graphs do the same work before and after structuring") {
  int irreducible = 0;
  double worst = 0;
  constexpr unsigned graphs = 6000;
  for (unsigned seed = 0; seed < graphs; ++seed) {
    INFO("seed " << seed);
    std::mt19937 random(seed);
    const ir::flow_graph graph = random_graph(random, 2 + random() % (seed % 20 == 0 ? 600 : 40));
    const ir::control_tree tree = ir::structure(graph);
    worst = std::max(worst, checked_growth(graph, tree));
    irreducible += tree.selectors > 0 ? 1 : 0;
  }
  CHECK(irreducible > 1000);
  SUCCEED(irreducible << " irreducible; at worst " << worst << " statements a block or edge");
}

TEST_CASE("graphs of 20,000 blocks stay shallow and linear") {
  constexpr std::size_t size = 20'000;
  constexpr std::size_t last = size - 1;
  const std::map<std::string, path (*)(std::size_t)> shapes{
      {"a straight line", [](std::size_t i) { return path{i + 1}; }},
      {"early exits",
       [](std::size_t i) {
         return path{i + 1, last};
       }},
      {"a ladder",
       [](std::size_t i) {
         return i % 2 == 0 ? path{i + 1, i + 2} : path{last};
       }},
      {"overlapping skips",
       [](std::size_t i) {
         return path{i + 1, i + 2};
       }},
      {"nested ifs",
       [](std::size_t i) {
         return i < size / 2 ? path{i + 1, last - i} : path{i + 1};
       }},
      {"nested loops",
       [](std::size_t i) {
         return i < size / 2 ? path{i + 1} : path{i + 1, last - i};
       }},
      {"a two-way chain",
       [](std::size_t i) {
         return path{i + 1, i - (i > 0 ? 1 : 0)};
       }},
      {"a tangle",
       [](std::size_t i) {
         return path{i + 1, i * 7919 % size};
       }},
      {"one switch", [](std::size_t i) {
         path next{last};
         while (i == 0 && next.size() < last) next.push_back(next.size());
         return next;
       }}};
  for (const auto& [name, successors_of] : shapes) {
    INFO(name);
    ir::flow_graph graph(size);
    for (std::size_t i = 0; i < last; ++i) {
      for (const std::size_t next : successors_of(i))
        graph[i].successors.push_back(std::min(next, last));
    }
    checked_growth(graph, ir::structure(graph));
  }
}

TEST_CASE("common shapes come back as they would be written, with no flag") {
  CHECK(text_of({{1, 2}, {3}, {3}, {}}) == "b0; if (c0) { b1; } else { b2; } return b3; ");
  CHECK(text_of({{1}, {2, 3}, {1}, {}}, {1}) == "b0; while (c1) { b2; } return b3; ");
  CHECK(text_of({{1}, {1, 2}, {}}) == "b0; do { b1; } while (c1); return b2; ");
  CHECK(text_of({{1, 2}, {3, 2}, {3, 4}, {4}, {}}, {1, 2}) ==
        "b0; if ((c0 && c1) || c2) { b3; } return b4; ");
  CHECK(text_of({{1, 2}, {5}, {3, 4}, {5}, {5}, {}}, {2}) ==
        "b0; if (c0) { b1; } else if (c2) { b3; } else { b4; } return b5; ");
  CHECK(text_of({{1}, {2, 5}, {3, 4}, {5}, {1}, {}}, {1}) ==
        "b0; while (c1) { b2; if (c2) { b3; break; } b4; } return b5; ");
}

TEST_CASE("a barrier on the way out of a loop stays outside it") {
  CHECK_THAT(text_of({{1}, {2, 5}, {3, 4}, {5}, {1}, {}}, {1}, {3}),
             Catch::EndsWith("b4; } if (go0) { b3; } return b5; "));
}

} // namespace
} // namespace dcl
