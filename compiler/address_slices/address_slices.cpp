#include "compiler/address_slices/address_slices.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/accesses/flat_kernel.hpp"
#include "compiler/address_slices/memory_values.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ir/program_text.hpp"
#include "compiler/ptx/group_constants.hpp"
#include "compiler/slicing/loop_order.hpp"
#include "compiler/variants/plain_form.hpp"
#include "core/errors.hpp"
#include "core/fast_maths.hpp"

namespace dcl::address_slices {
namespace {

constexpr unsigned most_operations = 200'000;
constexpr std::size_t longest_slice = 1 << 15;

/// Such as `get_global_id(0)`, which is the same wherever it is called.
bool is_work_item_value(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->arg_size() == 1 &&
         llvm::isa<llvm::ConstantInt>(call->getArgOperand(0)) &&
         ir::built_in_of(*call).value_or(ir::built_in_function{}).name.starts_with("get_");
}

class pointer_slicer {
public:
  pointer_slicer(llvm::Argument& pointer, const dependences& kernel,
                 std::vector<accesses::memory_access> sites)
      : pointer_(pointer),
        kernel_(kernel),
        sites_(std::move(sites)),
        kept_(kernel.code_for(sites_)),
        values_(made_, pointer.getParent()->getParent()->getDataLayout(), kernel, kept_) {}

  address_slice write() && {
    llvm::Function& function = *pointer_.getParent();
    kept_.blocks.insert(&function.getEntryBlock());
    write_constants(function);
    for (const llvm::BasicBlock* block : slicing::in_loop_order(function, kernel_.loops())) {
      if (kept_.blocks.contains(block)) write_block(*block);
    }
    // Jumps for which no kept block follows come here.
    values_.start_block(*end_);
    values_.add({slice_instruction::code::stop});
    values_.link();
    return std::move(made_);
  }

private:
  /// The ids come first too, so that the planner can soon tell which of them a kernel keeps apart.
  void write_constants(llvm::Function& function) {
    values_.define_constant(pointer_);
    for (const llvm::Instruction& each : llvm::instructions(function)) {
      for (const llvm::Value* operand : each.operand_values()) {
        if (kept_.values.contains(operand) && !llvm::isa<llvm::Instruction>(operand))
          values_.define_constant(*operand);
      }
      if (kept_.values.contains(&each) &&
          (is_work_item_value(each) || llvm::isa<llvm::AllocaInst>(each)))
        values_.define(each);
    }
  }

  void write_block(const llvm::BasicBlock& block) {
    values_.start_block(block);
    for (const llvm::Instruction& each : block) {
      if (kept_.values.contains(&each) && !each.isTerminator() && !values_.has(&each)) {
        if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&each)) {
          values_.add_array_store(*store);
        } else if (is_barrier(each)) {
          values_.add({slice_instruction::code::meet});
        } else {
          values_.define(each);
        }
      }
      for (const accesses::memory_access& site : sites_) {
        if (site.at == &each) values_.add_touch(site, pointer_);
      }
    }
    if (!kept_.values.contains(block.getTerminator()))
      return write_edge(block, kernel_.join_after(&block), -1, true);
    const int condition = values_.number_of(slicing::condition_of(block));
    for (const unsigned side : {0U, 1U})
      write_edge(block, block.getTerminator()->getSuccessor(side), condition, side == 0);
  }

  void write_edge(const llvm::BasicBlock& from, const llvm::BasicBlock* to, int condition,
                  bool value) {
    const llvm::BasicBlock* kept = kernel_.next_kept(to, kept_);
    values_.add_jump(kept != nullptr ? *kept : *end_, condition, value);
    if (to != nullptr) values_.add_moves(from, *to, kept_.values);
  }

  llvm::Argument& pointer_;
  const dependences& kernel_;
  std::vector<accesses::memory_access> sites_;
  kept_code kept_;
  address_slice made_;
  memory_values values_;
  std::unique_ptr<llvm::BasicBlock> end_{llvm::BasicBlock::Create(pointer_.getContext())};
};

} // namespace

pointer_slices slices_of(const accesses::source_ir& source, const std::string& name,
                         const kernel_description& kernel, const std::string& options) try {
  const accesses::flat_kernel flat(source, name);
  llvm::Function& function = flat.function();
  if (function.getInstructionCount() > most_operations) return {};
  ptx::privatise_group_constants(function);
  variants::simplify_for_lanes(function);
  ir::run_passes(*function.getParent(), {ir::pass::split_vectors, ir::pass::fold});
  variants::shape_control_flow(function);

  const dependences known(function, !has_fast_maths(options));
  for (const llvm::BasicBlock& block : function) {
    if (known.loops().getLoopDepth(&block) > address_slice::deepest_loop) return {};
  }
  pointer_slices all(kernel.parameters.size());
  for (llvm::Argument& pointer : function.args()) {
    const passing passed = kernel.parameters.at(pointer.getArgNo()).passed;
    if (passed != passing::global_pointer && passed != passing::constant_pointer) continue;
    std::optional<std::vector<accesses::memory_access>> sites = known.sites_of(pointer);
    if (!sites) continue;
    address_slice made = pointer_slicer(pointer, known, *std::move(sites)).write();
    if (made.program.size() <= longest_slice) all[pointer.getArgNo()] = std::move(made);
  }
  return all;
} catch (const input_error&) {
  return {};
}

bool finds_addresses(const address_slice& slice, bool of_stores,
                     const std::set<std::size_t>& written) {
  using code = slice_instruction::code;
  const std::vector<slice_instruction>& program = slice.program;
  std::vector<bool> is_lost(program.size());
  std::vector<bool> has_lost_slot(slice.arrays.size());
  std::vector<bool> has_lost_local(slice.local_arrays.size());
  const auto lost = [&](std::int64_t operand) { return operand >= 0 && is_lost[operand]; };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const auto lose = [&](auto&& flag, bool does) {
      if (does && !flag) flag = has_changed = true;
    };
    for (std::size_t at = 0; at < program.size(); ++at) {
      const auto [does, bits, a, b, value] = program[at];
      if (does == code::move) lose(is_lost[b], lost(a));
      if (does == code::store_private) lose(has_lost_slot[b], lost(a) || lost(value));
      if (does == code::store_local) lose(has_lost_local[b], lost(a) || lost(value));
      // A choice on data is taken both ways.
      if (does == code::select) lose(is_lost[at], lost(b) || lost(value));
      if (does >= code::add && does < code::select) lose(is_lost[at], lost(a) || lost(b));
      if (does == code::touch || (does >= code::load_element && does <= code::load_private))
        lose(is_lost[at], lost(a));
      lose(is_lost[at], does == code::unknown ||
                            (does == code::load_element && written.contains(b)) ||
                            (does == code::load_local && has_lost_local[b]) ||
                            (does == code::load_private && has_lost_slot[b]));
      if (does == code::touch && is_lost[at] && slice.sites[b].writes == of_stores) return false;
    }
  }
  return true;
}

} // namespace dcl::address_slices
