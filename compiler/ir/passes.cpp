#include "compiler/ir/passes.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/IPO.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Scalar/GVN.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Utils.h>

namespace dcl {
namespace {

/// In instructions.
constexpr int most_unrolled = 300;

llvm::Pass* create(pass wanted) {
  switch (wanted) {
    case pass::fold: return llvm::createInstSimplifyLegacyPass();
    case pass::make_registers: return llvm::createSROAPass();
    case pass::spill_registers: return llvm::createDemoteRegisterToMemoryPass();
    case pass::drop_dead_code: return llvm::createAggressiveDCEPass();
    case pass::tidy_branches:
      return llvm::createCFGSimplificationPass(llvm::SimplifyCFGOptions().bonusInstThreshold(0));
    case pass::tidy_loops: return llvm::createLoopSimplifyPass();
    case pass::close_loops: return llvm::createLCSSAPass();
    case pass::unroll_fixed_loops:
      return llvm::createLoopUnrollPass(2, false, false, most_unrolled, -1, 0, 0, 0, 0);
    case pass::lower_switches: return llvm::createLowerSwitchPass();
    case pass::share_values: return llvm::createEarlyCSEPass();
    case pass::drop_unused_globals: return llvm::createGlobalDCEPass();
    case pass::split_vectors: return llvm::createScalarizerPass();
    case pass::combine: return llvm::createInstructionCombiningPass();
    case pass::rotate_loops: return llvm::createLoopRotatePass();
    case pass::hoist_invariants: return llvm::createLICMPass();
    case pass::share_loads: return llvm::createGVNPass();
    default: return llvm::createConstantMergePass();
  }
}

} // namespace

void run_passes(llvm::Module& program, std::initializer_list<pass> in_order) {
  llvm::legacy::PassManager passes;
  for (const pass wanted : in_order) passes.add(create(wanted));
  passes.run(program);
}

} // namespace dcl
