// The analysis of which arguments come to the same in a meta-function. One that uses only `t % 2`
// gives the same regions for every even `t`, so those launches can be replayed.
#pragma once

#include "runtime/planning/clauses/launch_facts.hpp"

namespace dcl::clauses {

class argument_classes {
public:
  /// The function may be null.
  explicit argument_classes(std::shared_ptr<const meta_function> function);

  /// Puts in place of `arguments` the first that gave the same regions. Returns whether they
  /// differ.
  bool replace(const geometry& sizes, std::vector<number>& arguments);

private:
  std::shared_ptr<const meta_function> function_;
  /// The largest expressions that depend on arguments and on no work-item. Empty if each argument
  /// is one of them.
  std::vector<node_id> uniform_;
  /// By the sizes, and the values of those expressions.
  std::map<std::vector<int64_t>, std::vector<number>> firsts_;
};

} // namespace dcl::clauses
