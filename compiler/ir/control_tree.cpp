#include "compiler/ir/control_tree.hpp"

#include "compiler/ir/placement.hpp"

namespace dcl::ir {
namespace {

using kind = control_statement::kind;

/// Drops each `continue` that the end of the body would do anyway.
void drop_last_continue(control_sequence& body) {
  if (!body.empty() && body.back().is == kind::continue_loop) body.pop_back();
}

/// `if (c) { x; continue; } break;` becomes `if (!c) break; x`.
void end_with_break(control_sequence& body) {
  control_statement& last = body.back();
  if (last.is != kind::branch || !last.otherwise.empty() || last.body.empty() ||
      last.body.back().is != kind::continue_loop) {
    body.push_back({kind::break_loop});
    return;
  }
  body.splice(body.end(), last.body);
  last.test = negated(last.test);
  last.body.push_back({kind::break_loop});
}

/// Works from the last region to the first, so that nothing recurses.
class tree_builder {
public:
  explicit tree_builder(const two_way_graph& graph)
      : graph_(graph),
        regions_(place_regions(graph)),
        built_(regions_.size()),
        flag_of_(regions_.size()) {}

  control_tree build() {
    std::size_t flags = 0;
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      if (regions_[i].is_guarded) flag_of_[i] = flags++;
    }
    for (std::size_t i = regions_.size(); i-- > 0;) build(regions_[i], built_[i]);
    return {std::move(built_[0]), flags, graph_.selectors};
  }

private:
  void build(const flow_region& whole, control_sequence& out) {
    if (whole.is == flow_region::kind::node && graph_.nodes[whole.subject].work)
      out.push_back(*graph_.nodes[whole.subject].work);
    for (const std::size_t follower : whole.followers) {
      if (regions_[follower].is_guarded) out.push_back({kind::set_flag, flag_of_[follower], 0});
    }
    if (whole.is == flow_region::kind::repeat) {
      out.push_back({kind::continue_loop});
    } else if (whole.is == flow_region::kind::loop) {
      add_loop(whole, out);
    } else if (whole.jumps.size() == 2) {
      add_branch(whole, out);
    } else if (whole.jumps.size() == 1) {
      out.splice(out.end(), arm(whole.jumps[0]));
    }
    for (const std::size_t follower : whole.followers) {
      if (regions_[follower].is_guarded) {
        out.push_back({.is = kind::branch,
                       .test = {condition::kind::flag, flag_of_[follower]},
                       .body = std::move(built_[follower])});
      } else {
        out.splice(out.end(), built_[follower]);
      }
    }
  }

  control_sequence arm(const jump& taken) {
    if (taken.is == jump::kind::nests) return std::move(built_[taken.target]);
    if (taken.is == jump::kind::continues) return {{kind::continue_loop}};
    control_sequence out;
    if (regions_[taken.target].is_guarded)
      out.push_back({kind::set_flag, flag_of_[taken.target], 1});
    if (taken.is == jump::kind::breaks) out.push_back({kind::break_loop});
    return out;
  }

  void add_loop(const flow_region& whole, control_sequence& out) {
    control_sequence body = arm(whole.jumps[0]);
    // Whatever falls out of a body is on its way from an inner loop to beyond this one.
    if (falling_from(regions_, whole.jumps[0]) > 0) end_with_break(body);
    drop_last_continue(body);
    out.push_back(
        {.is = kind::loop, .body = std::move(body), .unroll = graph_.loops[whole.subject].unroll});
  }

  void add_branch(const flow_region& whole, control_sequence& out) {
    const condition& test = graph_.nodes[whole.subject].test;
    const jump& first = whole.jumps[1 - whole.last_arm];
    control_statement& branch =
        out.emplace_back(control_statement{.is = kind::branch,
                                           .test = whole.last_arm == 1 ? test : negated(test),
                                           .body = arm(first)});
    control_sequence last = arm(whole.jumps[whole.last_arm]);
    if (falling_from(regions_, first) == 0) {
      out.splice(out.end(), last);
    } else if (branch.body.empty() && !is_ladder(last)) {
      branch.test = negated(branch.test);
      branch.body = std::move(last);
    } else {
      branch.otherwise = std::move(last);
    }
  }

  /// Whether it was counted on to be an `else if`, which has no braces of its own.
  static bool is_ladder(const control_sequence& arm) {
    return arm.size() == 1 && arm.front().is == kind::branch;
  }

  const two_way_graph& graph_;
  std::vector<flow_region> regions_;
  std::vector<control_sequence> built_;
  std::vector<std::size_t> flag_of_;
};

} // namespace

control_tree structure(const flow_graph& graph) {
  two_way_graph prepared = with_two_way_tests(graph);
  join_short_circuits(prepared);
  find_loops(prepared);
  absorb_loop_exits(prepared);
  return tree_builder(prepared).build();
}

} // namespace dcl::ir
