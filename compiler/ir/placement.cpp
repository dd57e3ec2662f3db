#include "compiler/ir/placement.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace dcl::ir {
namespace {

/// Heights count sixteenths of a brace, since a compiler's parser also recurses for `else if`.
constexpr std::size_t brace = 16;
constexpr std::size_t tallest_region = 32 * brace;

/// A growing tree that finds common ancestors in logarithmic time, through skew-binary skips.
class dominator_tree {
public:
  explicit dominator_tree(std::size_t size) : links_(size) {
    for (std::size_t i = 0; i < size; ++i) links_[i] = {i, i, 0};
  }

  void attach(std::size_t child, std::size_t parent) {
    const link& above = links_[parent];
    const link& skipped = links_[above.skip];
    const bool doubles = above.depth - skipped.depth == skipped.depth - links_[skipped.skip].depth;
    links_[child] = {parent, doubles ? skipped.skip : parent, above.depth + 1};
  }

  [[nodiscard]] std::size_t common(std::size_t a, std::size_t b) const {
    if (links_[a].depth < links_[b].depth) std::swap(a, b);
    while (links_[a].depth > links_[b].depth)
      a = links_[links_[a].skip].depth >= links_[b].depth ? links_[a].skip : links_[a].parent;
    while (a != b) {
      const bool can_skip = links_[a].skip != links_[b].skip;
      a = can_skip ? links_[a].skip : links_[a].parent;
      b = can_skip ? links_[b].skip : links_[b].parent;
    }
    return a;
  }

private:
  struct link {
    std::size_t parent;
    std::size_t skip;
    std::size_t depth;
  };
  std::vector<link> links_;
};

class placer {
public:
  explicit placer(const two_way_graph& graph)
      : graph_(graph), of_node_(graph.nodes.size()), loops_(graph.loops.size()) {}

  std::vector<flow_region> place() {
    list_regions();
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      if (regions_[i].is != flow_region::kind::node) continue;
      for (const std::size_t next : graph_.nodes[regions_[i].subject].next) add_jump(i, next);
    }
    find_owners();
    measure();
    flatten_tall_regions();
    measure();
    return std::move(regions_);
  }

private:
  struct region_facts {
    /// The loop in whose body it lies.
    std::size_t level = 0;
    /// The regions of that body from which edges come.
    std::vector<std::size_t> sources{};
    /// The region that it follows, if it does.
    std::size_t owner = no_node;
    std::size_t height = 0;
    std::size_t size = 0;
    bool continues = false;
    /// Whether it is one `if` with nothing before or after.
    bool is_lone_branch = false;
  };
  struct loop_facts {
    std::size_t whole = 0;
    std::size_t body = 0;
    std::size_t repeat = 0;
    std::size_t exits = 0;
  };

  std::size_t add(flow_region::kind is, std::size_t subject, std::size_t level) {
    regions_.push_back({is, subject});
    facts_.push_back({level});
    return regions_.size() - 1;
  }

  void list_regions() {
    for (const std::size_t node : graph_.reverse_postorder()) {
      const std::size_t loop = graph_.nodes[node].loop;
      if (loop != 0 && graph_.loops[loop].header == node) {
        loops_[loop].whole = add(flow_region::kind::loop, loop, graph_.loops[loop].parent);
        loops_[loop].body = regions_.size();
        regions_.back().jumps = {{jump::kind::nests, loops_[loop].body}};
      }
      of_node_[node] = add(flow_region::kind::node, node, loop);
    }
    for (std::size_t loop = 1; loop < loops_.size(); ++loop)
      loops_[loop].repeat = add(flow_region::kind::repeat, loop, loop);
  }

  void add_jump(std::size_t from, std::size_t node) {
    const std::size_t loop = graph_.nodes[node].loop;
    std::size_t target = of_node_[node];
    if (graph_.loops[loop].header == node) {
      if (facts_[from].level == loop) {
        regions_[from].jumps.push_back({jump::kind::continues, target});
        return;
      }
      const bool is_back = graph_.is_inside(regions_[from].subject, loop);
      target = is_back ? loops_[loop].repeat : loops_[loop].whole;
    }
    std::size_t source = from;
    while (facts_[source].level != facts_[target].level) {
      loop_facts& left = loops_[facts_[source].level];
      ++left.exits;
      source = left.whole;
    }
    facts_[target].sources.push_back(source);
    ++regions_[target].arrivals;
    regions_[from].jumps.push_back(
        {source == from ? jump::kind::falls : jump::kind::breaks, target});
  }

  void find_owners() {
    dominator_tree dominators(regions_.size());
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      const std::vector<std::size_t>& sources = facts_[i].sources;
      if (sources.empty()) continue;
      std::size_t dominator = sources[0];
      for (const std::size_t source : sources) dominator = dominators.common(dominator, source);
      dominators.attach(i, dominator);
      if (sources.size() > 1 || regions_[dominator].is == flow_region::kind::loop)
        facts_[i].owner = dominator;
    }
  }

  /// Whatever is too tall, and whatever follows it, comes to follow the top of its loop's body.
  void flatten_tall_regions() {
    const auto is_tall = [&](std::size_t i) { return facts_[i].height > tallest_region; };
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      region_facts& facts = facts_[i];
      if (!facts.sources.empty() &&
          (is_tall(i) || (facts.owner != no_node && is_tall(facts.owner))))
        facts.owner = loops_[facts.level].body;
    }
  }

  void measure() {
    for (flow_region& each : regions_) each.followers.clear();
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      if (facts_[i].owner != no_node) regions_[facts_[i].owner].followers.push_back(i);
    }
    for (std::size_t i = regions_.size(); i-- > 0;) {
      measure_arms(regions_[i], facts_[i]);
      for (const std::size_t next : regions_[i].followers) {
        flow_region& follower = regions_[next];
        follower.is_guarded = regions_[i].falling != follower.arrivals;
        regions_[i].falling += follower.falling - follower.arrivals;
        include(facts_[i], facts_[next], follower.is_guarded ? brace : 0);
        facts_[i].is_lone_branch = false;
      }
    }
  }

  static void include(region_facts& outer, const region_facts& inner, std::size_t depth) {
    outer.height = std::max(outer.height, inner.height + depth);
    outer.size += inner.size;
    outer.continues = outer.continues || inner.continues;
  }

  void measure_arms(flow_region& whole, region_facts& facts) {
    facts.height = whole.falling = 0;
    facts.size = 1;
    facts.continues = whole.is == flow_region::kind::repeat;
    if (whole.is == flow_region::kind::loop) {
      include(facts, facts_[whole.jumps[0].target], brace);
      facts.continues = false;
      whole.falling = loops_[whole.subject].exits;
      return;
    }
    for (jump& arm : whole.jumps) {
      if (arm.is == jump::kind::nests || arm.is == jump::kind::falls)
        arm.is = facts_[arm.target].owner == no_node ? jump::kind::nests : jump::kind::falls;
      whole.falling += falling_from(regions_, arm);
    }
    const auto facts_of = [&](std::size_t side) {
      const jump& arm = whole.jumps[side];
      return arm.is == jump::kind::nests
                 ? facts_[arm.target]
                 : region_facts{.continues = arm.is == jump::kind::continues};
    };
    if (whole.jumps.size() == 1) include(facts, facts_of(0), 0);
    if (whole.jumps.size() != 2) return;

    const std::array<region_facts, 2> arms{facts_of(0), facts_of(1)};
    const std::array<bool, 2> falls{falling_from(regions_, whole.jumps[0]) > 0,
                                    falling_from(regions_, whole.jumps[1]) > 0};
    const bool has_else = falls[0] && falls[1];
    const auto claim_to_be_last = [&](std::size_t side) {
      const region_facts& arm = arms[side];
      if (has_else) return std::tuple(arm.is_lone_branch, false, arm.is_lone_branch ? arm.size : 0);
      return std::tuple(falls[side], arm.continues, arm.size);
    };
    whole.last_arm = claim_to_be_last(0) > claim_to_be_last(1) ? 0 : 1;
    const region_facts& last = arms[whole.last_arm];
    include(facts, arms[1 - whole.last_arm], brace);
    include(facts, last, !has_else ? 0 : last.is_lone_branch ? 1 : brace);
    facts.is_lone_branch = has_else && !graph_.nodes[whole.subject].work;
  }

  const two_way_graph& graph_;
  std::vector<flow_region> regions_;
  std::vector<region_facts> facts_;
  std::vector<std::size_t> of_node_;
  std::vector<loop_facts> loops_;
};

} // namespace

std::size_t falling_from(const std::vector<flow_region>& regions, const jump& arm) {
  if (arm.is == jump::kind::nests) return regions[arm.target].falling;
  return arm.is == jump::kind::falls ? 1 : 0;
}

std::vector<flow_region> place_regions(const two_way_graph& graph) { return placer(graph).place(); }

} // namespace dcl::ir
