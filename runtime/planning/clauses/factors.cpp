#include "runtime/planning/clauses/factors.hpp"

#include <algorithm>
#include <set>

#include "runtime/planning/regions/region.hpp"

namespace dcl::clauses {
namespace {

/// Variables that appear together, and the dimensions that they reach.
struct cluster {
  variable_set variables = 0;
  span dimensions;
  std::set<std::size_t> enclosures;

  [[nodiscard]] bool touches(const cluster& other) const {
    return (variables & other.variables) != 0 ||
           std::max(dimensions.begin, other.dimensions.begin) <
               std::min(dimensions.end, other.dimensions.end);
  }
};

void add_cluster(std::vector<cluster>& clusters, cluster added) {
  for (auto other = clusters.begin(); other != clusters.end();) {
    if (!added.touches(*other)) {
      ++other;
      continue;
    }
    added.variables |= other->variables;
    added.dimensions = hull(added.dimensions, other->dimensions);
    added.enclosures.merge(other->enclosures);
    clusters.erase(other);
    other = clusters.begin();
  }
  clusters.push_back(std::move(added));
}

void note_dependencies(access& described, std::vector<node_id> open,
                       const std::vector<node>& nodes) {
  std::set<node_id> seen;
  std::set<int> arguments;
  std::set<int> index_parameters;
  while (!open.empty()) {
    const node_id id = open.back();
    open.pop_back();
    if (!seen.insert(id).second) continue;
    const node& used = nodes[id];
    described.indirection = std::max(described.indirection, used.indirection);
    if (used.kind == node_kind::argument) arguments.insert(used.index);
    if (used.kind == node_kind::element) index_parameters.insert(used.index);
    open.insert(open.end(), used.operands.begin(), used.operands.end());
  }
  described.arguments.assign(arguments.begin(), arguments.end());
  described.index_parameters.assign(index_parameters.begin(), index_parameters.end());
}

} // namespace

void factorise(access& described, const std::vector<enclosure>& enclosures,
               const std::vector<access_index>& indices, const std::vector<node>& nodes) {
  std::vector<node_id> roots;
  const auto variables_of = [&](std::initializer_list<node_id> ids) {
    variable_set variables = 0;
    for (const node_id id : ids) {
      if (id == no_node) continue;
      variables |= nodes[id].variables;
      roots.push_back(id);
    }
    return variables;
  };

  std::vector<cluster> clusters;
  for (std::size_t i = 0; i < enclosures.size(); ++i) {
    const enclosure& around = enclosures[i];
    const variable_set bound = around.condition == no_node ? variable_set{1} << around.variable : 0;
    add_cluster(clusters,
                {bound | variables_of({around.condition, around.first, around.bound, around.step}),
                 {},
                 {i}});
  }
  for (int64_t d = 0; d < std::ssize(indices); ++d) {
    add_cluster(clusters, {variables_of({indices[d].first, indices[d].last}), {d, d + 1}, {}});
  }
  std::ranges::stable_sort(clusters, {}, [](const cluster& c) { return c.dimensions.end; });

  described.dimensions = indices.size();
  for (const cluster& together : clusters) {
    factor& part = described.factors.emplace_back();
    for (const std::size_t i : together.enclosures) part.enclosures.push_back(enclosures[i]);
    part.first_dimension = together.dimensions.begin;
    part.indices.assign(indices.begin() + together.dimensions.begin,
                        indices.begin() + together.dimensions.end);
    part.variables = together.variables;
  }
  note_dependencies(described, std::move(roots), nodes);
}

} // namespace dcl::clauses
