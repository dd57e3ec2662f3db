#include "runtime/planning/clauses/sure_function.hpp"

#include <algorithm>
#include <map>

#include "core/archive.hpp"
#include "core/scalars.hpp"

namespace dcl::clauses {
namespace {

/// No parameter of a kernel has it.
constexpr const char* wide_parameter = " ";

/// Records one access, with what it needs of the nodes.
class sure_recorder {
public:
  sure_recorder(meta& calls, const kernel_description& kernel, const std::vector<sure_node>& nodes)
      : meta_(calls), kernel_(kernel), nodes_(nodes) {}

  void record(const sure_access& made, std::size_t depth = 0) {
    if (depth == made.enclosures.size()) {
      const expr first = value_of(made.offset) + sure_margin;
      return meta_.reads(wide_parameter, {meta::until(first, first + made.bytes)});
    }
    const auto [node, loop] = made.enclosures[depth];
    const meta::scope inside =
        loop < 0 ? meta_.when(value_of(node)) : meta_.each(meta::through(0, value_of(node)));
    counters_.insert_or_assign(loop, *inside.begin());
    record(made, depth + 1);
  }

private:
  expr value_of(int node) {
    if (const auto known = values_.find(node); known != values_.end()) return known->second;
    return values_.emplace(node, computed(nodes_[node])).first->second;
  }

  expr computed(const sure_node& node) {
    using kind = sure_node::kind;
    std::vector<expr> of;
    of.reserve(node.operands.size());
    for (const int operand : node.operands) of.push_back(value_of(operand));
    switch (node.is) {
      case kind::constant: return node.value;
      case kind::global_size: return meta::global_size(node.index);
      case kind::local_size: return meta::local_size(node.index);
      case kind::group_count: return meta::num_groups(node.index);
      case kind::global_offset:
        return make_expr({.kind = node_kind::launch_size,
                          .index = static_cast<int>(launch_quantity::global_offset)},
                         {node.index});
      case kind::item_id: return meta::id(node.index);
      case kind::group_id: return meta_.group_id(node.index);
      case kind::local_id: return meta::local_id(node.index);
      case kind::argument: {
        const kernel_parameter& parameter = kernel_.parameters[node.index];
        const std::vector<leaf> leaves = leaves_of(parameter.of);
        const auto found = std::ranges::find(leaves, node.value, &leaf::offset);
        return meta_.argument(parameter.name, static_cast<int>(found - leaves.begin()));
      }
      case kind::counter: return counters_.at(node.index);
      case kind::element: return meta_.element(kernel_.parameters[node.index].name, of);
      case kind::lookup: return lookup("", {of.begin() + 1, of.end()}, of[0]);
      case kind::select: return select(of[0], of[1], of[2]);
      default: return make_expr({.kind = node_kind::operation, .applied = node.applied}, of);
    }
  }

  meta& meta_;
  const kernel_description& kernel_;
  const std::vector<sure_node>& nodes_;
  std::map<int, expr> values_;
  std::map<int, expr> counters_;
};

} // namespace

std::shared_ptr<const sure_function> sure_function_of(const kernel_description& kernel) try {
  if (kernel.sure_accesses.empty()) return nullptr;
  const auto [nodes, accesses] = restored<sure_accesses>(kernel.sure_accesses);
  kernel_description wider{kernel.name, 0, kernel.parameters, {}, {}};
  wider.parameters.push_back({wide_parameter, passing::global_pointer, {}});
  meta calls(wider, per::item);
  for (const sure_access& next : accesses) sure_recorder(calls, kernel, nodes).record(next);

  sure_function made{calls.finish(), {}};
  const std::vector<access>& recorded = made.function->accesses;
  for (std::size_t first = 0, own = 0; own < recorded.size(); ++own) {
    if (recorded[own].implied) continue;
    made.sites.push_back({accesses[made.sites.size()].site, first, own});
    first = own + 1;
  }
  return std::make_shared<const sure_function>(std::move(made));
} catch (const input_error&) {
  // They pass a limit of meta-functions.
  return nullptr;
}

} // namespace dcl::clauses
