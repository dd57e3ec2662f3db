#include "compiler/lock_step/write_slice.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/passes.hpp"
#include "compiler/lock_step/loop_order.hpp"
#include "compiler/lock_step/slice_values.hpp"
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
        blocks_(in_loop_order(kernel, loops_)),
        values_(slice_.program, kernel.getParent()->getDataLayout()) {}

  local_slice write() && {
    for (const auto& [made, site] : accesses_) {
      sites_at_.emplace(made.at, static_cast<int>(slice_.sites.size()));
      slice_.sites.push_back(site);
      need(made.pointer());
      if (made.index != nullptr) need(made.index);
    }
    for (const llvm::BasicBlock* block : blocks_) {
      if (const llvm::Value* condition = condition_of(*block)) need(condition);
    }
    for (const llvm::BasicBlock* block : blocks_) write_block(*block);
    for (const auto& [jump, target] : targets_) slice_.program[jump].b = starts_.at(target);
    for (const auto& [move, phi] : phis_) slice_.program[move].b = values_.number_of(phi);
    return std::move(slice_);
  }

private:
  using code = slice_instruction::code;

  static const llvm::Value* condition_of(const llvm::BasicBlock& block) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    return branch != nullptr && branch->isConditional() ? branch->getCondition() : nullptr;
  }

  /// What is no instruction is written at once, and so before the first block.
  void need(const llvm::Value* value) {
    for (std::vector left{value}; !left.empty();) {
      const llvm::Value* next = left.back();
      left.pop_back();
      if (!llvm::isa<llvm::Instruction>(next)) {
        define_constant(*next);
      } else if (needed_.insert(next).second && slice_values::is_followed(*next)) {
        llvm::append_range(left, llvm::cast<llvm::User>(next)->operand_values());
      }
    }
  }

  void define_constant(const llvm::Value& value) {
    if (values_.has(&value)) return;
    if (const auto* made = llvm::dyn_cast<llvm::ConstantExpr>(&value)) {
      for (const llvm::Value* operand : made->operand_values()) define_constant(*operand);
    }
    values_.define(value);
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
    starts_[&block] = values_.add({code::block, 0, -1, -1, exact_passes_of(block)});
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
    const llvm::Value* condition = condition_of(block);
    for (unsigned side = 0; side < block.getTerminator()->getNumSuccessors(); ++side)
      write_edge(block, side, condition != nullptr ? values_.number_of(condition) : -1);
  }

  void write_edge(const llvm::BasicBlock& from, unsigned side, int condition) {
    const llvm::BasicBlock* to = from.getTerminator()->getSuccessor(side);
    targets_.emplace_back(values_.add({code::jump, 0, condition, -1, side == 0 ? 1 : 0}), to);
    const llvm::Loop* loop = loops_.getLoopFor(&from);
    if (loop != nullptr && !loop->contains(to))
      values_.add({code::leave, 0, starts_.at(loop->getHeader())});
    for (const llvm::PHINode& phi : to->phis()) {
      if (!needed_.contains(&phi) || !slice_values::is_followed(phi)) continue;
      const int brought = values_.number_of(phi.getIncomingValueForBlock(&from));
      phis_.emplace_back(values_.add({code::move, 0, brought}), &phi);
    }
  }

  const std::vector<unordered_access>& accesses_;
  sync_point_test is_sync_point_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> blocks_;
  local_slice slice_;
  slice_values values_;
  std::set<const llvm::Value*> needed_;
  std::multimap<const llvm::Instruction*, int> sites_at_;
  std::map<const llvm::BasicBlock*, int> starts_;
  /// The jumps and moves, with what they name, which may not be written yet.
  std::vector<std::pair<int, const llvm::BasicBlock*>> targets_;
  std::vector<std::pair<int, const llvm::PHINode*>> phis_;
};

} // namespace

std::string local_slice_of(llvm::Function& kernel, const std::vector<unordered_access>& accesses,
                           sync_point_test is_sync_point) {
  ir::run_passes(*kernel.getParent(),
                 {ir::pass::lower_switches, ir::pass::tidy_loops, ir::pass::close_loops});
  return saved(slice_writer(kernel, accesses, is_sync_point).write());
}

} // namespace dcl::lock_step
