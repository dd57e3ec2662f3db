#include "compiler/variants/block_order.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <set>

namespace dcl::variants {

block_order::block_order(llvm::Function& kernel) {
  const llvm::DominatorTree before(kernel);
  const llvm::LoopInfo loops(before);
  std::unordered_map<const llvm::BasicBlock*, std::vector<llvm::BasicBlock*>> children;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&kernel)) {
    const llvm::DomTreeNode* parent = before[block]->getIDom();
    const auto is_in_other_loop = [&] {
      const llvm::Loop* around = loops.getLoopFor(parent->getBlock());
      return around != nullptr && !around->contains(block);
    };
    while (parent != nullptr && is_in_other_loop()) parent = parent->getIDom();
    if (parent != nullptr) children[parent->getBlock()].push_back(block);
  }

  std::unordered_map<const llvm::BasicBlock*, std::size_t> end_of;
  for (std::vector<node> open{{&kernel.front()}}; !open.empty();) {
    const std::size_t at = nodes.size();
    node& placed = nodes.emplace_back(open.back());
    open.pop_back();
    placed.loop_depth = static_cast<int>(loops.getLoopDepth(placed.block));
    if (placed.is_end) {
      end_of[placed.block] = at;
      placed.parent = place_of.at(loops.getLoopFor(placed.block)->getLoopLatch());
      continue;
    }
    place_of[placed.block] = at;
    placed.is_header = loops.isLoopHeader(placed.block);
    if (placed.is_header) open.push_back({.block = placed.block, .is_end = true});
    for (llvm::BasicBlock* child : llvm::reverse(children[placed.block]))
      open.push_back({.block = child, .parent = at});
  }

  for (std::size_t at = 0; at < nodes.size(); ++at) {
    node& each = nodes[at];
    if (each.is_end) continue;
    for (const llvm::BasicBlock* next : llvm::successors(each.block))
      each.next.push_back(place_of.at(next) > at ? place_of.at(next) : end_of.at(next));
    if (!each.is_header) continue;
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loops.getLoopFor(each.block)->getUniqueExitBlocks(exits);
    for (const llvm::BasicBlock* exit : exits) each.exits.push_back(place_of.at(exit));
  }
}

bool block_order::follows_parent(std::size_t at) const {
  const std::vector<std::size_t>& first = nodes[nodes[at].parent].next;
  std::set<std::size_t> ahead(first.begin(), first.end());
  while (!ahead.empty() && *ahead.begin() < at) {
    const std::vector<std::size_t>& further =
        nodes[ahead.extract(ahead.begin()).value()].leads_to();
    ahead.insert(further.begin(), further.end());
  }
  return ahead.size() <= 1;
}

} // namespace dcl::variants
