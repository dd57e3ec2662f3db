#include "compiler/lock_step/write_slice.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/passes.hpp"
#include "compiler/slicing/loop_order.hpp"
#include "compiler/slicing/slice_builder.hpp"
#include "core/archive.hpp"

namespace dcl::lock_step {
namespace {

/// For a loop that touches local memory, or gives values to what follows. A loop over a warp's
/// lanes is followed to its end.
constexpr std::int64_t exact_passes = 32;

class slice_writer {
public:
  slice_writer(llvm::Function& kernel, const std::vector<unordered_access>& accesses,
               sync_point_test is_sync_point)
      : accesses_(accesses),
        is_sync_point_(is_sync_point),
        loops_(llvm::DominatorTree(kernel)),
        blocks_(slicing::in_loop_order(kernel, loops_)),
        values_(slice_.program, kernel.getParent()->getDataLayout()) {}

  local_slice write() && {
    for (const auto& [made, site] : accesses_) {
      sites_at_.emplace(made.at, static_cast<int>(slice_.sites.size()));
      slice_.sites.push_back(site);
      need(made.pointer());
      if (made.index != nullptr) need(made.index);
    }
    for (const llvm::BasicBlock* block : blocks_) {
      if (const llvm::Value* condition = slicing::condition_of(*block)) need(condition);
    }
    for (const llvm::BasicBlock* block : blocks_) write_block(*block);
    values_.link();
    return std::move(slice_);
  }

private:
  using code = slice_instruction::code;

  /// What is no instruction is written at once, and so before the first block.
  void need(const llvm::Value* value) {
    for (std::vector left{value}; !left.empty();) {
      const llvm::Value* next = left.back();
      left.pop_back();
      if (!llvm::isa<llvm::Instruction>(next)) {
        values_.define_constant(*next);
      } else if (needed_.insert(next).second && slicing::slice_builder::is_followed(*next)) {
        llvm::append_range(left, llvm::cast<llvm::User>(next)->operand_values());
      }
    }
  }

  [[nodiscard]] std::int64_t exact_passes_of(const llvm::BasicBlock& block) const {
    if (!loops_.isLoopHeader(&block)) return 0;
    const llvm::Loop& loop = *loops_.getLoopFor(&block);
    const auto is_inside = [&](const auto& one) { return loop.contains(one.made.at); };
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop.getExitBlocks(exits);
    const auto takes_values = [&](const llvm::BasicBlock* exit) {
      return llvm::any_of(exit->phis(), [&](const auto& phi) { return needed_.contains(&phi); });
    };
    return llvm::any_of(accesses_, is_inside) || llvm::any_of(exits, takes_values) ? exact_passes
                                                                                   : 0;
  }

  void write_block(const llvm::BasicBlock& block) {
    values_.start_block(block, exact_passes_of(block));
    for (const llvm::Instruction& each : block) {
      if (needed_.contains(&each)) values_.define(each);
      if (is_sync_point_(each)) values_.add({code::meet});
      for (auto [site, end] = sites_at_.equal_range(&each); site != end; ++site) {
        const accesses::memory_access& made = accesses_[site->second].made;
        int address = values_.number_of(made.pointer());
        if (made.index != nullptr)
          address = values_.stepped(address, values_.number_of(made.index), made.index_bytes);
        values_.add({code::touch, 0, address, site->second});
      }
    }
    const llvm::Value* condition = slicing::condition_of(block);
    for (unsigned side = 0; side < block.getTerminator()->getNumSuccessors(); ++side)
      write_edge(block, side, condition != nullptr ? values_.number_of(condition) : -1);
  }

  void write_edge(const llvm::BasicBlock& from, unsigned side, int condition) {
    const llvm::BasicBlock* to = from.getTerminator()->getSuccessor(side);
    values_.add_jump(*to, condition, side == 0);
    const llvm::Loop* loop = loops_.getLoopFor(&from);
    if (loop != nullptr && !loop->contains(to))
      values_.add({code::leave, 0, values_.start_of(*loop->getHeader())});
    values_.add_moves(from, *to, needed_);
  }

  const std::vector<unordered_access>& accesses_;
  sync_point_test is_sync_point_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> blocks_;
  local_slice slice_;
  slicing::slice_builder values_;
  std::set<const llvm::Value*> needed_;
  std::multimap<const llvm::Instruction*, int> sites_at_;
};

} // namespace

std::string local_slice_of(llvm::Function& kernel, const std::vector<unordered_access>& accesses,
                           sync_point_test is_sync_point) {
  ir::run_passes(*kernel.getParent(),
                 {ir::pass::lower_switches, ir::pass::tidy_loops, ir::pass::close_loops});
  return saved(slice_writer(kernel, accesses, is_sync_point).write());
}

} // namespace dcl::lock_step
