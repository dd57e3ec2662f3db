// The order in which lanes that have parted run a kernel's blocks.
#pragma once

#include <unordered_map>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace dcl::variants {

/// Every edge leads forwards, as a loop's back edge goes to a node of its own after its last block.
/// What a node dominates follows it without a gap, and so does a loop's body.
struct block_order {
  struct node {
    /// For a loop's end, its header.
    llvm::BasicBlock* block = nullptr;
    bool is_header = false;
    bool is_end = false;
    /// The nearest node that dominates it, and is not in a loop that it is outside of.
    std::size_t parent = 0;
    int loop_depth = 0;
    /// One for each of the block's successors.
    std::vector<std::size_t> next{};
    /// For a header: where its loop is left for.
    std::vector<std::size_t> exits{};

    /// As seen from outside a loop, if it is a header.
    [[nodiscard]] const std::vector<std::size_t>& leads_to() const {
      return is_header ? exits : next;
    }
  };

  /// After `shape_control_flow`.
  explicit block_order(llvm::Function& kernel);

  /// Whether every lane that runs the node's parent goes on to run the node in the same pass.
  [[nodiscard]] bool follows_parent(std::size_t at) const;

  std::vector<node> nodes;
  std::unordered_map<const llvm::BasicBlock*, std::size_t> place_of;
};

} // namespace dcl::variants
