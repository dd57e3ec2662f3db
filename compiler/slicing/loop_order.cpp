#include "compiler/slicing/loop_order.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>

#include <map>

namespace dcl::slicing {

std::vector<llvm::BasicBlock*> in_loop_order(llvm::Function& kernel, const llvm::LoopInfo& loops) {
  std::map<const llvm::BasicBlock*, std::size_t> ranks;
  std::map<std::vector<std::size_t>, llvm::BasicBlock*> sorted;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    std::vector path{ranks.emplace(block, ranks.size()).first->second};
    for (const llvm::Loop* loop = loops.getLoopFor(block); loop != nullptr;
         loop = loop->getParentLoop())
      path.insert(path.begin(), ranks.at(loop->getHeader()));
    sorted.emplace(std::move(path), block);
  }
  std::vector<llvm::BasicBlock*> blocks;
  blocks.reserve(sorted.size());
  for (const auto& [path, block] : sorted) blocks.push_back(block);
  return blocks;
}

} // namespace dcl::slicing
