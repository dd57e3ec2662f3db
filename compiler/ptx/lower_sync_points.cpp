#include "compiler/ptx/lower_sync_points.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "compiler/ir/passes.hpp"
#include "compiler/ptx/barrier_shapes.hpp"
#include "compiler/ptx/board.hpp"
#include "compiler/ptx/dead_ends.hpp"
#include "compiler/ptx/divergence.hpp"
#include "compiler/ptx/placeholders.hpp"
#include "compiler/ptx/support_warps.hpp"
#include "compiler/slicing/loop_order.hpp"

namespace dcl::ptx {
namespace {

constexpr unsigned mask_operand = 1;
constexpr unsigned value_operand = 2;

void replace_sync_point(llvm::CallInst& placeholder, const std::string& function,
                        llvm::Value* board, llvm::Value* mask) {
  std::vector<llvm::Value*> arguments{board, mask};
  arguments.insert(arguments.end(), placeholder.arg_begin() + value_operand, placeholder.arg_end());
  llvm::IRBuilder<> ir(&placeholder);
  placeholder.replaceAllUsesWith(call_function(ir, function, placeholder.getType(), arguments));
  placeholder.eraseFromParent();
}

/// The order in which lanes in lock step come to the sync points: a loop is finished before
/// anything after it, and gets a sync point at its end, so that no lane starts a pass before the
/// others.
std::vector<llvm::CallInst*> sync_points_in_order(llvm::Function& kernel, lifted_kernel& lifted,
                                                  support& library) {
  ir::run_passes(*kernel.getParent(), {ir::pass::tidy_loops});
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  llvm::ReversePostOrderTraversal<const llvm::Function*> blocks(&kernel);
  const bool is_irreducible = llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(blocks, loops);
  const std::set<const llvm::BasicBlock*> divergent = divergent_blocks(kernel);
  std::set<const llvm::Loop*> in_step;
  for (const llvm::CallInst* call : calls_of(kernel, sync_point_placeholder)) {
    const sync_point described = lifted.sync_points[index_in(call)];
    if (described.waits != sync_point::among::active_lanes ||
        !divergent.contains(call->getParent()))
      continue;
    if (is_irreducible) {
      throw cannot_translate(described.where, described.opcode,
                             "it depends on which lanes of a warp run together, and the kernel "
                             "jumps into a loop, so that is not defined; name the lanes with a "
                             "_sync function");
    }
    for (const llvm::Loop* loop = loops.getLoopFor(call->getParent());
         loop != nullptr && in_step.insert(loop).second; loop = loop->getParentLoop()) {
      llvm::IRBuilder<> ir(loop->getLoopLatch()->getTerminator());
      add_sync_point(ir, lifted, keeping_step(library, described.where, described.opcode));
    }
  }

  std::vector<llvm::CallInst*> calls;
  for (llvm::BasicBlock* block : slicing::in_loop_order(kernel, loops)) {
    for (llvm::Instruction& one : *block) {
      if (is_call_of(&one, sync_point_placeholder))
        calls.push_back(llvm::cast<llvm::CallInst>(&one));
    }
  }
  return calls;
}

/// Builds `do { switch (resume) {...}; answer = take_turn(ticket, mask, value); } while (...)`.
class turn_loop {
public:
  turn_loop(llvm::Function& kernel, llvm::Value* board, const char* turn_function)
      : kernel_(kernel), board_(board), ir_(kernel.getContext()) {
    llvm::BasicBlock& entry = kernel.getEntryBlock();
    auto first = entry.begin();
    while (llvm::isa<llvm::AllocaInst>(*first)) ++first;
    llvm::BasicBlock* const start = entry.splitBasicBlock(first);
    llvm::BasicBlock* const head = new_block(start);
    turn_ = new_block(nullptr);
    entry.getTerminator()->setSuccessor(0, head);

    ir_.SetInsertPoint(entry.getTerminator());
    ticket_ = new_variable(ir_.getInt32(starting));
    mask_ = new_variable(ir_.getInt32(0));
    value_ = new_variable(ir_.getInt64(0));
    answer_ = new_variable(ir_.getInt64(std::uint64_t{ticket::released} << 32U));

    llvm::BasicBlock* const resuming = new_block(start);
    ir_.SetInsertPoint(head);
    ir_.CreateCondBr(is_answered(ticket::released), resuming, turn_);
    ir_.SetInsertPoint(resuming);
    resume_ = ir_.CreateSwitch(load(ticket_), start);

    for (llvm::BasicBlock& block : kernel) {
      auto* exit = llvm::dyn_cast_or_null<llvm::ReturnInst>(block.getTerminator());
      if (exit != nullptr) leave(*exit, ticket::exited);
    }
    ir_.SetInsertPoint(turn_);
    ir_.CreateStore(call_function(ir_, turn_function, ir_.getInt64Ty(),
                                  {board, load(ticket_), load(mask_), load(value_)}),
                    answer_);
    llvm::BasicBlock* const end = new_block(nullptr);
    ir_.CreateCondBr(is_answered(ticket::finished), end, head);
    ir_.SetInsertPoint(end);
    ir_.CreateRetVoid();
  }

  /// The sync point must come first in a block with one predecessor.
  void add(llvm::CallInst& call, const sync_point& described, std::size_t order) {
    const unsigned own = ticket::of(order, described.waits);
    llvm::BasicBlock* const met = call.getParent();
    llvm::Instruction* const arrival = met->getSinglePredecessor()->getTerminator();
    resume_->addCase(ir_.getInt32(own), met);
    leave(*arrival, own);
    ir_.SetInsertPoint(&call);
    replace_sync_point(call, described.function + met_suffix, board_,
                       ir_.CreateTrunc(load(answer_), ir_.getInt32Ty()));
  }

  /// What a work-item shows while it waits at a sync point.
  void show(llvm::Instruction& before, llvm::Value* mask, llvm::Value* value) {
    ir_.SetInsertPoint(&before);
    ir_.CreateStore(mask, mask_);
    ir_.CreateStore(value, value_);
  }

private:
  static constexpr unsigned starting = 1;

  llvm::BasicBlock* new_block(llvm::BasicBlock* before) {
    return llvm::BasicBlock::Create(kernel_.getContext(), "", &kernel_, before);
  }

  llvm::AllocaInst* new_variable(llvm::Constant* initial) {
    llvm::AllocaInst* variable = ir_.CreateAlloca(initial->getType());
    ir_.CreateStore(initial, variable);
    return variable;
  }

  llvm::Value* load(llvm::AllocaInst* variable) {
    return ir_.CreateLoad(variable->getAllocatedType(), variable);
  }

  llvm::Value* is_answered(unsigned answer) {
    return ir_.CreateICmpEQ(ir_.CreateLShr(load(answer_), 32), ir_.getInt64(answer));
  }

  void leave(llvm::Instruction& terminator, unsigned waiting_for) {
    ir_.SetInsertPoint(&terminator);
    ir_.CreateStore(ir_.getInt32(waiting_for), ticket_);
    ir_.CreateBr(turn_);
    terminator.eraseFromParent();
  }

  llvm::Function& kernel_;
  llvm::Value* board_;
  llvm::IRBuilder<> ir_;
  llvm::BasicBlock* turn_ = nullptr;
  llvm::SwitchInst* resume_ = nullptr;
  llvm::AllocaInst* ticket_ = nullptr;
  llvm::AllocaInst* mask_ = nullptr;
  llvm::AllocaInst* value_ = nullptr;
  llvm::AllocaInst* answer_ = nullptr;
};

} // namespace

turn_needs need_of_turns(llvm::Function& kernel, const lifted_kernel& lifted) {
  const std::vector<llvm::CallInst*> calls = calls_of(kernel, sync_point_placeholder);
  turn_needs needs;
  if (calls.empty()) return needs;
  const std::set<const llvm::BasicBlock*> divergent = divergent_blocks(kernel);
  for (const llvm::CallInst* call : calls) {
    const sync_point& described = lifted.sync_points[index_in(call)];
    const bool diverges = divergent.contains(call->getParent());
    needs.natively |= diverges && described.is_legacy;
    needs.are_uneven |= diverges || !described.has_plain_form;
  }
  needs.has_dead_ends = may_get_dead_ends(kernel);
  const bool are_conditional = !has_unconditional_barriers(kernel);
  needs.elsewhere = needs.are_uneven || !has_simple_barriers(kernel, divergent) ||
                    (needs.has_dead_ends && are_conditional);
  needs.for_opencl = needs.are_uneven || needs.has_dead_ends || may_have_full_switch(kernel) ||
                     (needs.elsewhere && are_conditional);
  return needs;
}

void meet_in_place(llvm::Function& kernel, const lifted_kernel& lifted, std::size_t most_items) {
  llvm::Value* board = nullptr;
  for (llvm::CallInst* call : calls_of(kernel, sync_point_placeholder)) {
    const sync_point& described = lifted.sync_points[index_in(call)];
    if (described.function == plain_barrier) {
      llvm::IRBuilder<> ir(call);
      call_function(ir, plain_barrier, ir.getVoidTy(), {});
      call->eraseFromParent();
      continue;
    }
    if (board == nullptr) board = new_board(kernel, most_items);
    replace_sync_point(*call, described.function, board, call->getArgOperand(mask_operand));
  }
}

void meet_by_turns(llvm::Function& kernel, lifted_kernel& lifted, std::size_t most_items,
                   bool are_uneven, support& library) {
  const std::vector<llvm::CallInst*> calls = sync_points_in_order(kernel, lifted, library);
  const std::set<const llvm::BasicBlock*> spared = loops_that_keep_an_exit(kernel);
  for (llvm::CallInst* call : calls) call->getParent()->splitBasicBlock(call);
  // A work-item comes back to a sync point from the head of the loop, so values live in variables.
  // As phis, each would have to be copied at every sync point.
  ir::run_passes(*kernel.getParent(), {ir::pass::spill_registers});
  const bool are_barriers = llvm::all_of(calls, [&](const llvm::CallInst* call) {
    const sync_point& described = lifted.sync_points[index_in(call)];
    return described.waits == sync_point::among::group && described.has_plain_form;
  });
  turn_loop loop(kernel, new_board(kernel, are_barriers ? 1 : most_items),
                 turn_function(are_uneven, are_barriers));
  for (std::size_t order = 0; order < calls.size(); ++order) {
    llvm::CallInst& call = *calls[order];
    llvm::Instruction& arrival = *call.getParent()->getSinglePredecessor()->getTerminator();
    const auto before_waiting = [&](unsigned operand) -> llvm::Value* {
      auto* reload = llvm::dyn_cast<llvm::LoadInst>(call.getArgOperand(operand));
      if (reload == nullptr) return call.getArgOperand(operand);
      llvm::Instruction* copy = reload->clone();
      copy->insertBefore(&arrival);
      return copy;
    };
    loop.show(arrival, before_waiting(mask_operand), before_waiting(value_operand));
    loop.add(call, lifted.sync_points[index_in(&call)], order);
  }
  prevent_dead_ends(kernel, spared);
}

} // namespace dcl::ptx
