// The stages that a kernel goes through, in order.
#include "compiler/counting/counting.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/accesses/flat_kernel.hpp"
#include "compiler/counting/hooks.hpp"
#include "compiler/instrument/steering.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ir/write_opencl.hpp"
#include "compiler/variants/calls.hpp"
#include "compiler/variants/launch_binding.hpp"
#include "compiler/variants/plain_form.hpp"
#include "core/errors.hpp"

namespace dcl::counting {
namespace {

void check_countable(const llvm::Function& kernel) {
  // Beyond these, the driver takes many seconds, or a CPU's stack overflows.
  constexpr unsigned most_operations = 8000;
  constexpr std::size_t most_blocks = 1000;
  if (kernel.arg_empty()) throw input_error("it has no parameters");
  if (kernel.getInstructionCount() > most_operations || kernel.size() > most_blocks)
    throw input_error(
        fmt::format("it has over {} operations or {} branches", most_operations, most_blocks));
  for (const llvm::Instruction& each : llvm::instructions(kernel)) {
    if (variants::callee_of(each).name == "printf") throw input_error("it prints");
  }
}

/// What bears on these bears on how long its loops go on.
std::vector<const llvm::Value*> jumps_back(const llvm::Function& kernel) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> edges;
  llvm::FindFunctionBackedges(kernel, edges);
  std::vector<const llvm::Value*> jumps;
  for (const auto& [from, to] : edges) jumps.push_back(from->getTerminator());
  return jumps;
}

void optimise_as_a_driver_would(llvm::Function& kernel) {
  llvm::StripDebugInfo(*kernel.getParent());
  variants::simplify_for_lanes(kernel);
  check_countable(kernel);
  // Clang takes any call for one that all work-items must make together, which pins it in its loop.
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
    if (call == nullptr || call->mayReadOrWriteMemory()) continue;
    call->setNotConvergent();
    call->getCalledFunction()->setNotConvergent();
    if (variants::callee_of(*call).name.starts_with("get_"))
      call->getCalledFunction()->setSpeculatable();
  }
  ir::run_passes(*kernel.getParent(),
                 {ir::pass::split_vectors, ir::pass::combine, ir::pass::tidy_branches,
                  ir::pass::rotate_loops, ir::pass::hoist_invariants, ir::pass::unroll_fixed_loops,
                  ir::pass::make_registers, ir::pass::share_loads, ir::pass::combine,
                  ir::pass::drop_dead_code, ir::pass::tidy_branches});
  check_countable(kernel);
}

} // namespace

counting_kernel counting_form(const llvm::Function& flat, const kernel_description& described) try {
  check_countable(flat);
  const std::unique_ptr<llvm::Module> program = llvm::CloneModule(*flat.getParent());
  llvm::Function& kernel = *program->getFunction(flat.getName());
  counting_kernel made{""};
  const std::vector<bool> steers =
      instrument::steering_parameters(kernel, instrument::reaches_of(kernel), jumps_back(kernel));
  for (int p = 0; p < std::ssize(steers); ++p) {
    if (steers[p]) made.steering.push_back(p);
  }
  optimise_as_a_driver_would(kernel);
  add_hooks(kernel, made);
  accesses::declare_more_parameters(kernel, "DCL_COUNT_PARAMETERS");
  llvm::Function& bound = with_hidden_parameters(kernel, described, variants::addressing::plain);
  variants::bind_to_launch(bound, described, 1);
  llvm::IRBuilder<> at(&bound.front().front());
  call_outside(at, "dcl_count_begin", at.getVoidTy(), {}, variants::effect::writes);
  made.text = ir::write_opencl(*program);
  made.text.insert(made.text.rfind(fmt::format("void {}(", variant_kernel_name)),
                   "DCL_COUNT_ATTRIBUTES ");
  return made;
} catch (const input_error& error) {
  return {error.what()};
}

} // namespace dcl::counting
