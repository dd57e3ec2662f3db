#include "compiler/accesses/flat_kernel.hpp"

#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

#include "compiler/ir/passes.hpp"
#include "compiler/ir/program_text.hpp"
#include "compiler/ir/read_opencl.hpp"
#include "compiler/versions/llvm.hpp"
#include "core/errors.hpp"

namespace dcl::accesses {
namespace {

constexpr double most_instructions = 2e6;

llvm::Function* defined_callee(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

/// With its calls inlined. `sizes` ends up with each function that it reaches.
double size_of(const llvm::Function& function, std::map<const llvm::Value*, double>& sizes) {
  // A function that is met again before it is done recurses, and has no bound.
  const auto [known, is_new] = sizes.try_emplace(&function, HUGE_VAL);
  if (!is_new) return known->second;
  double size = 0;
  for (const llvm::Instruction& each : llvm::instructions(function)) {
    const llvm::Function* callee = defined_callee(each);
    size += callee != nullptr ? size_of(*callee, sizes) : 1;
  }
  return known->second = size;
}

void inline_calls(llvm::Function& kernel) {
  std::vector<llvm::CallBase*> left;
  for (llvm::Instruction& each : llvm::instructions(kernel)) {
    if (defined_callee(each) != nullptr) left.push_back(llvm::cast<llvm::CallBase>(&each));
  }
  while (!left.empty()) {
    llvm::CallBase* call = left.back();
    left.pop_back();
    llvm::InlineFunctionInfo inlined;
    ensure(versions::inline_call(*call, inlined), "a call is inlined");
    for (llvm::CallBase* inner : inlined.InlinedCallSites) {
      if (defined_callee(*inner) != nullptr) left.push_back(inner);
    }
  }
}

} // namespace

flat_kernel::flat_kernel(const source_ir& source, const std::string& name) {
  const llvm::Module& program = source.program();
  const llvm::Function* original = program.getFunction(name);
  ensure(original != nullptr, "a source has the kernels of its outline");
  std::map<const llvm::Value*, double> reached;
  if (size_of(*original, reached) > most_instructions) {
    throw input_error(fmt::format("it recurses, or has over {} operations with its calls inlined",
                                  most_instructions));
  }
  llvm::ValueToValueMapTy copies;
  module_ = llvm::CloneModule(program, copies, [&](const llvm::GlobalValue* global) {
    return !llvm::isa<llvm::Function>(global) || reached.contains(global);
  });
  function_ = module_->getFunction(name);
  inline_calls(*function_);
  for (llvm::Function& other : *module_) {
    if (&other != function_ && !other.isDeclaration()) other.deleteBody();
  }
  ir::run_passes(*module_, {ir::pass::make_registers, ir::pass::fold, ir::pass::drop_dead_code,
                            ir::pass::drop_unused_globals});
}

flat_kernel::~flat_kernel() = default;

void declare_more_parameters(llvm::Function& kernel, const std::string& declarations) {
  const llvm::MDNode* declared = kernel.getMetadata(ir::declared_parameters_key);
  std::vector<llvm::Metadata*> texts(declared->op_begin(), declared->op_end());
  llvm::Metadata*& last = texts[texts.size() - 2];
  last =
      llvm::MDString::get(kernel.getContext(), llvm::cast<llvm::MDString>(last)->getString().str() +
                                                   ", " + declarations);
  kernel.setMetadata(ir::declared_parameters_key, llvm::MDNode::get(kernel.getContext(), texts));
}

source_line line_of(const llvm::Instruction& instruction) {
  for (const llvm::DILocation* at = instruction.getDebugLoc().get(); at != nullptr;
       at = at->getInlinedAt()) {
    if (at->getFilename() != ir::unnamed_source)
      return {at->getFilename().str(), static_cast<int>(at->getLine())};
  }
  return {};
}

} // namespace dcl::accesses
