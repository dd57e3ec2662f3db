// A writer of the calls that the runtime of `dcl verify` supplies, and what they are given.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/accesses/memory_access.hpp"

namespace dcl::instrument {

constexpr const char* runtime_prefix = "dcl_verify_";

inline llvm::Value* call_runtime(llvm::IRBuilder<>& ir, const std::string& name, llvm::Type* result,
                                 const std::vector<llvm::Value*>& arguments) {
  std::vector<llvm::Type*> types;
  types.reserve(arguments.size());
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return ir.CreateCall(ir.GetInsertBlock()->getModule()->getOrInsertFunction(
                           runtime_prefix + name, llvm::FunctionType::get(result, types, false)),
                       arguments);
}

/// Of the access's first byte, as an integer.
inline llvm::Value* address_of(llvm::IRBuilder<>& ir, const accesses::memory_access& made) {
  llvm::Value* const base = ir.CreatePtrToInt(made.pointer(), ir.getInt64Ty());
  if (made.index == nullptr) return base;
  return ir.CreateAdd(base, ir.CreateMul(made.index, ir.getInt64(made.index_bytes)));
}

} // namespace dcl::instrument
