#include "compiler/ptx/phases.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ptx/board.hpp"
#include "compiler/ptx/dead_ends.hpp"
#include "compiler/ptx/divergence.hpp"
#include "compiler/ptx/leavers.hpp"
#include "compiler/ptx/placeholders.hpp"
#include "compiler/ptx/support_warps.hpp"
#include "compiler/slicing/loop_order.hpp"

namespace dcl::ptx {
namespace {

/// Each level has a byte on the smallest board.
constexpr unsigned deepest_loop = 64;
constexpr std::size_t most_copied_instructions = 4096;

/// Such a load tells a lane whether its store has won, and waits for nobody.
bool reads_back(const llvm::LoadInst& load) {
  for (const llvm::Instruction* one = &load; one != nullptr; one = one->getPrevNode()) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(one);
    if (store == nullptr) continue;
    return store->getPointerOperand() == load.getPointerOperand();
  }
  return false;
}

/// Whether one of the loop's branches depends on a volatile load or an atomic within it.
bool may_wait_for_others(const llvm::Loop& loop) {
  std::vector<const llvm::Value*> left;
  for (const llvm::BasicBlock* block : loop.blocks()) left.push_back(block->getTerminator());
  for (std::set<const llvm::Value*> seen; !left.empty();) {
    const auto* next = llvm::dyn_cast<llvm::Instruction>(left.back());
    left.pop_back();
    if (next == nullptr || !loop.contains(next) || !seen.insert(next).second) continue;
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(next);
    if (load != nullptr ? load->isVolatile() && !reads_back(*load) : callee_mentions(*next, "atom"))
      return true;
    llvm::append_range(left, next->operand_values());
  }
  return false;
}

std::set<const llvm::Loop*> loops_with_sync_points(llvm::Function& kernel,
                                                   const llvm::LoopInfo& loops) {
  std::set<const llvm::Loop*> found;
  for (const llvm::CallInst* call : calls_of(kernel, sync_point_placeholder)) {
    const llvm::Loop* loop = loops.getLoopFor(call->getParent());
    while (loop != nullptr && found.insert(loop).second) loop = loop->getParentLoop();
  }
  return found;
}

bool has_barrier_in(const std::set<const llvm::BasicBlock*>& blocks, llvm::Function& kernel,
                    const lifted_kernel& lifted) {
  return llvm::any_of(calls_of(kernel, sync_point_placeholder), [&](const llvm::CallInst* call) {
    return lifted.sync_points[index_in(call)].function == plain_barrier &&
           blocks.contains(call->getParent());
  });
}

/// A copy of a tail runs in the phase that it is reached from, where its accesses to local memory
/// might meet their partners.
bool can_copy_tails(llvm::Function& kernel) {
  std::set<const llvm::BasicBlock*> using_local_memory;
  for (const accesses::memory_access& made : accesses::memory_accesses(kernel)) {
    if (made.space() == accesses::memory_space::local)
      using_local_memory.insert(made.at->getParent());
  }
  std::size_t copied = 0;
  for (const early_exit& exit : early_exits(kernel, varying_instructions(kernel))) {
    for (const llvm::BasicBlock* block : exit.tail) {
      if (using_local_memory.contains(block)) return false;
      copied += block->size();
    }
  }
  return copied <= most_copied_instructions;
}

class phase_writer {
public:
  /// Each sync point starts a block, and no value lives longer than its block.
  phase_writer(llvm::Function& kernel, std::set<const llvm::BasicBlock*> divergent)
      : kernel_(kernel),
        divergent_(std::move(divergent)),
        loops_(llvm::DominatorTree(kernel)),
        repeated_(loops_with_sync_points(kernel, loops_)),
        blocks_(slicing::in_loop_order(kernel, loops_)),
        ir_(&kernel.front().front()),
        next_block_(ir_.CreateAlloca(ir_.getInt32Ty())) {}

  void write(const std::vector<early_exit>& exits) && {
    phases_.push_back({nullptr, new_block()});
    for (llvm::BasicBlock* block : blocks_) places_[block].number = places_.size();
    for (llvm::BasicBlock* block : blocks_) place(*block);
    while (!open_loops_.empty()) close_loop();
    ir_.SetInsertPoint(phases_.back().end);
    ir_.CreateRetVoid();
    for (const early_exit& exit : exits) copy_tail(exit);
    for (llvm::BasicBlock* block : blocks_) reroute(*block);
  }

private:
  struct phase {
    /// Sends each work-item to its block, or else to the end. Null in the first phase.
    llvm::SwitchInst* entries = nullptr;
    llvm::BasicBlock* end = nullptr;
  };
  struct block_place {
    unsigned number = 0;
    std::size_t phase = 0;
  };
  struct open_loop {
    const llvm::Loop* loop = nullptr;
    llvm::BasicBlock* top = nullptr;
    /// Says whether any work-item wants another pass. Null if they are sure to agree.
    llvm::Value* flag = nullptr;
  };

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(ir_.getContext(), "", &kernel_); }
  void add_barrier() { call_function(ir_, plain_barrier, ir_.getVoidTy(), {}); }
  llvm::Value* next_block() { return ir_.CreateLoad(ir_.getInt32Ty(), next_block_); }
  llvm::ConstantInt* number_of(const llvm::BasicBlock* block) {
    return ir_.getInt32(places_.at(block).number);
  }

  void start_phase() {
    llvm::BasicBlock* const end = new_block();
    phases_.push_back({ir_.CreateSwitch(next_block(), end), end});
  }

  [[nodiscard]] bool heads_repeated_loop(const llvm::BasicBlock* block) const {
    return loops_.isLoopHeader(block) && repeated_.contains(loops_.getLoopFor(block));
  }

  void place(llvm::BasicBlock& block) {
    while (!open_loops_.empty() && !open_loops_.back().loop->contains(&block)) close_loop();
    if (heads_repeated_loop(&block)) start_loop(*loops_.getLoopFor(&block));
    const auto sync_point = llvm::find_if(block, [](const llvm::Instruction& one) {
      return is_call_of(&one, sync_point_placeholder);
    });
    if (sync_point != block.end()) {
      sync_point->eraseFromParent();
      ir_.SetInsertPoint(phases_.back().end);
      add_barrier();
      start_phase();
    }
    places_[&block].phase = phases_.size() - 1;
  }

  /// The loop's own sync points lie between the clearing of its flag and the setting.
  void start_loop(const llvm::Loop& loop) {
    open_loop& opened = open_loops_.emplace_back(open_loop{&loop, new_block()});
    ir_.SetInsertPoint(phases_.back().end);
    ir_.CreateBr(opened.top);
    ir_.SetInsertPoint(opened.top);
    add_barrier();
    if (divergent_.contains(loop.getHeader())) {
      if (board_ == nullptr) board_ = new_board(kernel_, 1);
      opened.flag = ir_.CreateConstGEP1_64(ir_.getInt8Ty(), board_, loop.getLoopDepth());
      ir_.CreateStore(ir_.getInt8(0), opened.flag, true);
    }
    start_phase();
  }

  void close_loop() {
    const auto [loop, top, flag] = open_loops_.back();
    open_loops_.pop_back();
    ir_.SetInsertPoint(phases_.back().end);
    const auto goes_round = [&, header = loop->getHeader()] {
      return ir_.CreateICmpEQ(next_block(), number_of(header));
    };
    if (flag != nullptr) {
      llvm::BasicBlock* const setting = new_block();
      llvm::BasicBlock* const set = new_block();
      ir_.CreateCondBr(goes_round(), setting, set);
      ir_.SetInsertPoint(setting);
      ir_.CreateStore(ir_.getInt8(1), flag, true);
      ir_.CreateBr(set);
      ir_.SetInsertPoint(set);
    }
    add_barrier();
    llvm::BasicBlock* const after = new_block();
    ir_.CreateCondBr(flag == nullptr
                         ? goes_round()
                         : ir_.CreateIsNotNull(ir_.CreateLoad(ir_.getInt8Ty(), flag, true)),
                     top, after);
    ir_.SetInsertPoint(after);
    // The driver would otherwise join the loop's test to the phase's, and give it several exits.
    add_barrier();
    start_phase();
  }

  /// A work-item that returns does so before the others pass their next barrier.
  void copy_tail(const early_exit& exit) {
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::BasicBlock*> made;
    for (const llvm::BasicBlock* block : exit.tail) {
      copies[block] = made.emplace_back(llvm::CloneBasicBlock(block, copies, "", &kernel_));
      places_[made.back()].phase = places_.at(exit.from).phase;
    }
    llvm::remapInstructionsInBlocks(made, copies);
    exit.from->getTerminator()->setSuccessor(exit.side, made.front());
    llvm::append_range(blocks_, made);
  }

  /// A block that ends the phase for a work-item, which is to go on at the block with this number.
  llvm::BasicBlock* way_out(const llvm::BasicBlock& from, llvm::ConstantInt* number) {
    llvm::BasicBlock* const way = new_block();
    ir_.SetInsertPoint(way);
    ir_.CreateStore(number, next_block_);
    ir_.CreateBr(phases_[places_.at(&from).phase].end);
    return way;
  }

  void reroute(llvm::BasicBlock& block) {
    llvm::Instruction* const last = block.getTerminator();
    if (last->getNumSuccessors() == 0) {
      last->eraseFromParent();
      llvm::BranchInst::Create(way_out(block, ir_.getInt32(~0U)), &block);
      return;
    }
    for (unsigned side = 0; side < last->getNumSuccessors(); ++side) {
      llvm::BasicBlock* const target = last->getSuccessor(side);
      const std::size_t later = places_.at(target).phase;
      if (later == places_.at(&block).phase && !heads_repeated_loop(target)) continue;
      last->setSuccessor(side, way_out(block, number_of(target)));
      last->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
      llvm::SwitchInst& entries = *phases_[later].entries;
      if (entries.findCaseValue(number_of(target)) == entries.case_default())
        entries.addCase(number_of(target), target);
    }
  }

  llvm::Function& kernel_;
  std::set<const llvm::BasicBlock*> divergent_;
  llvm::LoopInfo loops_;
  /// The loops whose phases are repeated. Any other lies within one phase.
  std::set<const llvm::Loop*> repeated_;
  std::vector<llvm::BasicBlock*> blocks_;
  llvm::IRBuilder<> ir_;
  llvm::AllocaInst* next_block_;
  llvm::Value* board_ = nullptr;
  std::vector<phase> phases_;
  std::map<const llvm::BasicBlock*, block_place> places_;
  std::vector<open_loop> open_loops_;
};

} // namespace

bool can_meet_in_phases(llvm::Function& kernel, const lifted_kernel& lifted) {
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  llvm::ReversePostOrderTraversal<const llvm::Function*> blocks(&kernel);
  if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(blocks, loops)) return false;
  const std::set<const llvm::BasicBlock*> divergent = divergent_blocks(kernel);
  const auto suits = [&](const llvm::CallInst* call) {
    const std::string& function = lifted.sync_points[index_in(call)].function;
    return function == step_keeper || function == plain_barrier;
  };
  return llvm::all_of(calls_of(kernel, sync_point_placeholder), suits) &&
         (!has_barrier_in(divergent, kernel, lifted) ||
          (!has_barrier_in(divergent_among_stayers(kernel), kernel, lifted) &&
           can_copy_tails(kernel))) &&
         llvm::none_of(loops_with_sync_points(kernel, loops), [&](const llvm::Loop* loop) {
           return loop->getLoopDepth() > deepest_loop ||
                  (divergent.contains(loop->getHeader()) && may_wait_for_others(*loop));
         });
}

void meet_in_phases(llvm::Function& kernel, const lifted_kernel& lifted) {
  llvm::EliminateUnreachableBlocks(kernel);
  ir::run_passes(*kernel.getParent(), {ir::pass::tidy_loops});
  std::set<const llvm::BasicBlock*> divergent = divergent_blocks(kernel);
  const std::set<const llvm::BasicBlock*> spared = loops_that_keep_an_exit(kernel);
  std::set<const llvm::Instruction*> parting;
  if (has_barrier_in(divergent, kernel, lifted)) parting = varying_instructions(kernel);
  std::erase_if(parting, [](const llvm::Instruction* one) { return !one->isTerminator(); });
  for (llvm::CallInst* call : calls_of(kernel, sync_point_placeholder))
    call->getParent()->splitBasicBlock(call);
  // A block that a work-item skips no longer dominates the uses of its values.
  ir::run_passes(*kernel.getParent(), {ir::pass::spill_registers});
  phase_writer(kernel, std::move(divergent)).write(early_exits(kernel, parting));
  prevent_dead_ends(kernel, spared);
}

} // namespace dcl::ptx
