// The calls that stand for memory and sync points in lifted IR, and ways to find and add them.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/ptx/lifted.hpp"
#include "compiler/versions/llvm.hpp"

namespace dcl::ptx {

inline bool is_call_of(const llvm::Value* one, const char* placeholder) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(one);
  return call != nullptr && versions::has_prefix(call->getCalledOperand()->getName(), placeholder);
}

/// It finds a built-in function of OpenCL C whether its name is mangled or not.
inline bool callee_mentions(const llvm::Value& one, const char* name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&one);
  return call != nullptr && call->getCalledOperand()->getName().contains(name);
}

inline std::vector<llvm::CallInst*> calls_of(llvm::Function& kernel, const char* placeholder) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& one : llvm::instructions(kernel)) {
    if (is_call_of(&one, placeholder)) calls.push_back(llvm::cast<llvm::CallInst>(&one));
  }
  return calls;
}

/// Which object, access or sync point a placeholder stands for.
inline std::size_t index_in(const llvm::Value* placeholder) {
  return llvm::cast<llvm::ConstantInt>(llvm::cast<llvm::CallInst>(placeholder)->getArgOperand(0))
      ->getZExtValue();
}

/// The operand of an access that is its address.
constexpr unsigned address_operand = 1;

inline llvm::Type* type_of(data_type type, llvm::IRBuilder<>& ir) {
  if (!type.is_real()) return ir.getIntNTy(type.bits);
  return type == f32 ? ir.getFloatTy() : ir.getDoubleTy();
}

inline llvm::CallInst* call_function(llvm::IRBuilder<>& ir, const std::string& name,
                                     llvm::Type* result,
                                     const std::vector<llvm::Value*>& arguments) {
  std::vector<llvm::Type*> types;
  types.reserve(arguments.size());
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module& program = *ir.GetInsertBlock()->getModule();
  return ir.CreateCall(
      program.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
}

/// For a sync point that has no inputs and no result.
inline void add_sync_point(llvm::IRBuilder<>& ir, lifted_kernel& lifted, sync_point added) {
  call_function(ir, sync_point_placeholder, ir.getInt64Ty(),
                {ir.getInt32(lifted.sync_points.size()), ir.getInt32(~0U), ir.getInt64(0),
                 ir.getInt32(0), ir.getInt32(0)})
      ->getCalledFunction()
      ->setConvergent();
  lifted.sync_points.push_back(std::move(added));
}

} // namespace dcl::ptx
