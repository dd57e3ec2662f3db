// A printer of a control tree as the statements of a C function.
#pragma once

#include "compiler/ir/c_text.hpp"
#include "compiler/ir/control_tree.hpp"

namespace dcl::ir {

struct block_text {
  /// With the `return`, if the block has no successor.
  std::vector<std::string> statements;
  /// For each successor but the last, the condition for choosing it, and its negation.
  std::vector<std::pair<std::string, std::string>> choices{};
};

/// Declares the tree's own variables first, with names from `names`.
std::string print_tree(const control_tree& tree, const std::vector<block_text>& blocks,
                       c_names& names);

} // namespace dcl::ir
