#include "runtime/planning/clauses/argument_classes.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "runtime/planning/clauses/evaluator.hpp"

namespace dcl::clauses {
namespace {

/// The nodes that accesses use, and those that anything which varies uses.
std::set<node_id> nodes_that_matter(const meta_function& function) {
  std::set<node_id> used;
  for (const node& one : function.nodes) {
    if (one.variables != 0 || one.indirection > 0)
      used.insert(one.operands.begin(), one.operands.end());
  }
  for (const access& touched : function.accesses) {
    for (const factor& part : touched.factors) {
      for (const enclosure& around : part.enclosures)
        used.insert({around.condition, around.first, around.bound, around.step});
      for (const access_index& index : part.indices) used.insert({index.first, index.last});
    }
  }
  used.erase(no_node);
  return used;
}

} // namespace

argument_classes::argument_classes(std::shared_ptr<const meta_function> function)
    : function_(std::move(function)) {
  if (!function_) return;
  const std::vector<node>& nodes = function_->nodes;
  std::vector<bool> has_argument;
  has_argument.reserve(nodes.size());
  for (const node& one : nodes) {
    has_argument.push_back(
        one.kind == node_kind::argument ||
        std::ranges::any_of(one.operands, [&](node_id operand) { return has_argument[operand]; }));
  }
  std::set<int> plain_arguments;
  for (const node_id id : nodes_that_matter(*function_)) {
    if (!has_argument[id] || nodes[id].variables != 0 || nodes[id].indirection > 0) continue;
    uniform_.push_back(id);
    if (nodes[id].kind == node_kind::argument) plain_arguments.insert(nodes[id].index);
  }
  const auto is_real = [&](node_id id) { return nodes[id].is_real; };
  if (plain_arguments.size() == function_->arguments.size() ||
      std::ranges::any_of(uniform_, is_real))
    uniform_.clear();
}

bool argument_classes::replace(const geometry& sizes, std::vector<number>& arguments) {
  if (uniform_.empty() || arguments.size() != function_->arguments.size()) return false;
  std::vector<int64_t> key;
  for (const triple& along : {sizes.global, sizes.local, sizes.offset})
    key.insert(key.end(), along.begin(), along.end());

  const launch_facts facts{function_, sizes, arguments, {}};
  const index_buffers none;
  const cell anywhere(0);
  range_arithmetic arithmetic(anywhere);
  evaluator values(facts, none);
  values.enter(anywhere, arithmetic);
  try {
    for (const node_id id : uniform_) key.push_back(values.integer_value(id).value().constant);
  } catch (const input_error&) {
    // A condition may keep every work-item from that expression.
    return false;
  }
  constexpr std::size_t most_classes = 1 << 10;
  if (firsts_.size() == most_classes) firsts_.clear();
  const std::vector<number>& first = firsts_.try_emplace(std::move(key), arguments).first->second;
  return std::exchange(arguments, first) != first;
}

} // namespace dcl::clauses
