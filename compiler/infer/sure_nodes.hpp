// A writer that turns polynomials into the nodes of `sure_accesses`.
#pragma once

#include "compiler/infer/launches.hpp"
#include "core/sure_accesses.hpp"

namespace dcl::infer {

class sure_nodes {
public:
  explicit sure_nodes(const launches& kernel);

  /// The value has no unknown and no address. Where the planner's signed integers hold it only
  /// under a condition, that is added to `enclosures`. Throws too_complex.
  int node_of(const poly& value, std::vector<sure_access::enclosure>& enclosures);
  std::vector<sure_node> all() && { return std::move(nodes_); }

private:
  int add(sure_node made);
  int constant(wide value);
  int apply(operation applied, int a, int b);
  int sum_of(const poly& value);
  int atom_node(const atom* one);
  int operation_node(const atom* one);

  std::vector<sure_node> nodes_;
  std::map<sure_node, int> numbers_;
  std::map<const atom*, sure_node> leaves_;
  std::map<const atom*, int> of_atom_;
};

} // namespace dcl::infer
