// The integer arithmetic that a GPU's driver would do away with.
#pragma once

#include <set>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace dcl::counting {

struct strength_reduction {
  explicit strength_reduction(llvm::Function& kernel);

  /// Addresses that lie a constant away from another, and what is computed only for those.
  std::set<const llvm::Instruction*> folded;
  /// In loops that it would unroll: what changes by a fixed step, and the test for the end.
  std::set<const llvm::Instruction*> unrolled_away;
};

} // namespace dcl::counting
