// The instructions that a GPU would need for each of a kernel's, apart from its accesses.
#pragma once

#include <map>

#include "dcl/plan/counting.hpp"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace dcl::counting {

using operation_counts = std::array<int, operation_classes>;

struct instruction_cost {
  operation_counts operations{};
  /// The instruction itself, or the one that is fused into it.
  llvm::Instruction* first = nullptr;
};

/// Those that are free, or that fuse with the one that uses them, are left out.
std::map<const llvm::Instruction*, instruction_cost> instruction_costs(llvm::Function& kernel);

} // namespace dcl::counting
