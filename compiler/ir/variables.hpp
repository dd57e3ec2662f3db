// The analysis that decides which values of a function need a variable, and which can share one.
#pragma once

#include <unordered_map>
#include <unordered_set>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace dcl::ir {

struct variable_plan {
  /// Each is written inside the expression of its only user.
  std::unordered_set<const llvm::Instruction*> folded;
  /// Each is used only by statements of its own block, so it can be declared where it is computed.
  std::unordered_set<const llvm::Instruction*> block_local;
  /// Each is computed straight into the variable of a phi, which spares a copy.
  std::unordered_map<const llvm::Instruction*, const llvm::Instruction*> shares_with;
};

variable_plan plan_variables(const llvm::Function& function);

} // namespace dcl::ir
