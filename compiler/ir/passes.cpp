#include "compiler/ir/passes.hpp"

#include <llvm/Passes/PassBuilder.h>

#include "compiler/versions/llvm.hpp"

namespace dcl::ir {
namespace {

/// As `opt -passes` takes it.
const char* text_of(pass wanted) {
  switch (wanted) {
    case pass::fold: return "function(instsimplify)";
    case pass::make_registers: return "function(sroa)";
    case pass::spill_registers: return "function(reg2mem)";
    case pass::drop_dead_code: return "function(adce)";
    case pass::tidy_branches: return "function(simplifycfg<bonus-inst-threshold=0>)";
    case pass::tidy_loops: return "function(loop-simplify)";
    case pass::close_loops: return "function(lcssa)";
    // At this level, the limit is 300 instructions.
    case pass::unroll_fixed_loops:
      return "function(loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound>)";
    case pass::lower_switches: return versions::lower_switches_pass;
    case pass::share_values: return "function(early-cse)";
    case pass::drop_unused_globals: return "globaldce";
    case pass::split_vectors: return "function(scalarizer)";
    case pass::combine: return versions::combining_pass;
    case pass::rotate_loops: return "function(loop(loop-rotate))";
    case pass::hoist_invariants: return "function(loop-mssa(licm))";
    case pass::share_loads: return "function(gvn)";
    default: return "constmerge";
  }
}

} // namespace

void run_passes(llvm::Module& program, std::initializer_list<pass> in_order) {
  llvm::LoopAnalysisManager of_loops;
  llvm::FunctionAnalysisManager of_functions;
  llvm::CGSCCAnalysisManager of_calls;
  llvm::ModuleAnalysisManager of_module;
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(of_module);
  builder.registerCGSCCAnalyses(of_calls);
  builder.registerFunctionAnalyses(of_functions);
  builder.registerLoopAnalyses(of_loops);
  builder.crossRegisterProxies(of_loops, of_functions, of_calls, of_module);

  llvm::ModulePassManager passes;
  for (const pass wanted : in_order)
    llvm::cantFail(builder.parsePassPipeline(passes, text_of(wanted)));
  passes.run(program, of_module);
}

} // namespace dcl::ir
