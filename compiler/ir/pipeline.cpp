// The passes that OpenCL C goes through, in order. None may reorder, fuse or split arithmetic.
#include "compiler/ir/pipeline.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/base/build_options.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ir/read_opencl.hpp"
#include "compiler/ir/write_opencl.hpp"
#include "compiler/versions/llvm.hpp"
#include "core/errors.hpp"
#include "dsl/text.hpp"

namespace dcl::ir {
namespace {

std::vector<llvm::CallInst*> calls_of(llvm::Function& function) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::User* user : function.users()) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) calls.push_back(call);
  }
  return calls;
}

/// A kernel keeps its declared parameters, which a call from IR's types would not fit.
void inline_called_kernels(llvm::Module& program) {
  for (llvm::Function& function : program) {
    if (function.getCallingConv() != llvm::CallingConv::SPIR_KERNEL) continue;
    for (llvm::CallInst* call : calls_of(function)) {
      llvm::InlineFunctionInfo unused;
      versions::inline_call(*call, unused);
    }
  }
}

} // namespace

void replace_waits_with_barriers(llvm::Module& program) {
  constexpr unsigned both_fences = 3;
  for (llvm::Function& function : program) {
    if (!versions::has_prefix(function.getName(), "_Z17wait_group_events")) continue;
    for (llvm::CallInst* call : calls_of(function)) {
      llvm::IRBuilder<> at(call);
      llvm::CallInst* barrier =
          at.CreateCall(program.getOrInsertFunction("_Z7barrierj", at.getVoidTy(), at.getInt32Ty()),
                        {at.getInt32(both_fences)});
      barrier->setCallingConv(call->getCallingConv());
      barrier->setConvergent();
      call->eraseFromParent();
    }
  }
}

std::string round_trip_opencl(const std::filesystem::path& file, std::string_view options) {
  const base::build_options parsed = base::parse_build_options(options);
  const opencl_c::preprocessed source = opencl_c::preprocess(
      {file.string(), dsl::read_text(file, opencl_c::most_source_bytes)}, ".", parsed.preprocessor);
  if (!source.errors.empty()) throw input_error(file.string() + ": " + source.errors[0].message);

  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> program = read_opencl(source, parsed.language, context);
  inline_called_kernels(*program);
  replace_waits_with_barriers(*program);
  run_passes(*program,
             {pass::make_registers, pass::fold, pass::drop_dead_code, pass::tidy_branches});
  return write_opencl(*program);
}

} // namespace dcl::ir
