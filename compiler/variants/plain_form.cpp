#include "compiler/variants/plain_form.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/accesses/memory_access.hpp"
#include "compiler/ir/control_tree.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/variants/calls.hpp"
#include "core/errors.hpp"

namespace dcl::variants {
namespace {

bool expand_block_operation(llvm::MemIntrinsic& block) {
  constexpr std::uint64_t most_words = 64;
  const auto* bytes = llvm::dyn_cast<llvm::ConstantInt>(block.getLength());
  auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&block);
  if (bytes == nullptr || bytes->getZExtValue() > 4 * most_words ||
      bytes->getZExtValue() % 4 != 0 || block.getDestAlign().valueOrOne() < 4 ||
      llvm::isa<llvm::MemMoveInst>(block) ||
      (copy != nullptr && copy->getSourceAlign().valueOrOne() < 4))
    return false;
  llvm::IRBuilder<> at(&block);
  llvm::Type* word = at.getInt32Ty();
  for (unsigned i = 0; i < bytes->getZExtValue() / 4; ++i) {
    llvm::Value* value =
        copy != nullptr
            ? at.CreateLoad(word, at.CreateConstGEP1_64(word, copy->getRawSource(), i))
            : at.CreateMul(at.CreateZExt(block.getArgOperand(1), word), at.getInt32(0x01010101));
    at.CreateStore(value, at.CreateConstGEP1_64(word, block.getRawDest(), i));
  }
  return true;
}

void expand_vector_move(llvm::CallInst& call) {
  const bool is_load = call.arg_size() == 2;
  auto* vector =
      llvm::cast<llvm::FixedVectorType>(is_load ? call.getType() : call.getOperand(0)->getType());
  llvm::IRBuilder<> at(&call);
  llvm::Value* address = at.CreateGEP(
      llvm::ArrayType::get(vector->getElementType(), vector->getNumElements()),
      call.getArgOperand(call.arg_size() - 1), call.getArgOperand(call.arg_size() - 2));
  const llvm::Align alignment(vector->getScalarSizeInBits() / 8);
  if (is_load) return call.replaceAllUsesWith(at.CreateAlignedLoad(vector, address, alignment));
  at.CreateAlignedStore(call.getOperand(0), address, alignment);
}

/// Returns whether the call is no longer needed.
bool replace(llvm::CallInst& call) {
  if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&call))
    return expand_block_operation(*block);
  if (call.getIntrinsicID() == llvm::Intrinsic::expect) {
    call.replaceAllUsesWith(call.getArgOperand(0));
    return true;
  }
  if (const auto* hint = llvm::dyn_cast<llvm::IntrinsicInst>(&call))
    return hint->isAssumeLikeIntrinsic() && hint->use_empty();
  const std::string name = callee_of(call).name;
  if (is_vector_move(name)) expand_vector_move(call);
  return is_vector_move(name) || name == "prefetch";
}

/// Lanes share a struct that is passed by value, unless they write it.
void copy_written_structs(llvm::Function& kernel) {
  std::set<llvm::Value*> written;
  for (const accesses::memory_access& made : accesses::memory_accesses(kernel)) {
    if (made.is == accesses::memory_access::kind::load ||
        made.space() != accesses::memory_space::private_memory)
      continue;
    const accesses::pointer_origins origins = accesses::origins_of(made.pointer());
    written.insert(origins.objects.begin(), origins.objects.end());
    for (llvm::Argument& each : kernel.args()) {
      if (origins.has_unknown) written.insert(&each);
    }
  }
  for (llvm::Argument& each : kernel.args()) {
    if (!each.hasByValAttr() || !written.contains(&each)) continue;
    llvm::IRBuilder<> at(&kernel.front().front());
    llvm::AllocaInst* own = at.CreateAlloca(each.getParamByValType());
    own->setAlignment(std::max(own->getAlign(), each.getParamAlign().valueOrOne()));
    each.replaceAllUsesWith(own);
    at.CreateMemCpy(own, own->getAlign(), &each, each.getParamAlign(),
                    kernel.getParent()->getDataLayout().getTypeAllocSize(own->getAllocatedType()));
  }
}

void join_ends(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> ends;
  for (llvm::BasicBlock& block : kernel) {
    if (llvm::succ_empty(&block)) ends.push_back(block.getTerminator());
  }
  llvm::BasicBlock* last = llvm::BasicBlock::Create(kernel.getContext(), "", &kernel);
  llvm::IRBuilder<>(last).CreateRetVoid();
  for (llvm::Instruction* end : ends)
    llvm::ReplaceInstWithInst(end, llvm::BranchInst::Create(last));
  llvm::EliminateUnreachableBlocks(kernel);
}

} // namespace

void simplify_for_lanes(llvm::Function& kernel) {
  llvm::Module& program = *kernel.getParent();
  copy_written_structs(kernel);
  ir::run_passes(program, {ir::pass::tidy_branches, ir::pass::unroll_fixed_loops, ir::pass::fold,
                           ir::pass::make_registers});
  for (llvm::Instruction& each : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
    if (call != nullptr && replace(*call)) call->eraseFromParent();
  }
  ir::run_passes(program,
                 {ir::pass::make_registers, ir::pass::share_values, ir::pass::drop_dead_code,
                  ir::pass::tidy_branches, ir::pass::fold, ir::pass::tidy_branches});
}

bool mark_tunable_loops(llvm::Function& kernel) {
  const llvm::DominatorTree before(kernel);
  const llvm::LoopInfo loops(before);
  bool has_marked = false;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost() || llvm::any_of(loop->blocks(), has_sync_point) ||
        llvm::hasUnrollTransformation(loop) != llvm::TM_Unspecified)
      continue;
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", ir::tunable_unroll);
    has_marked = true;
  }
  return has_marked;
}

void shape_control_flow(llvm::Function& kernel) {
  ir::run_passes(*kernel.getParent(), {ir::pass::lower_switches});
  join_ends(kernel);
  ir::run_passes(*kernel.getParent(), {ir::pass::tidy_loops, ir::pass::close_loops});
  const llvm::DominatorTree before(kernel);
  const llvm::LoopInfo loops(before);
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&kernel);
  if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, loops))
    throw input_error("it jumps into the middle of a loop");
}

} // namespace dcl::variants
