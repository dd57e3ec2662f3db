// The pass that turns integer addresses in global memory back into pointers.
#pragma once

#include <unordered_map>

#include "compiler/ptx/provenance.hpp"

namespace llvm {
class PHINode;
} // namespace llvm

namespace dcl::ptx {

/// Sums become steps from the kernel's own arguments, where the origin allows. Drivers and later
/// passes can then tell which buffer an access reaches.
class global_pointers {
public:
  global_pointers(llvm::Function& kernel, const lifted_kernel& lifted, const provenance& origins)
      : kernel_(kernel), lifted_(lifted), origins_(origins) {}

  /// The pointer is there wherever the address is.
  llvm::Value* at(llvm::Value* address);
  /// Once all have been asked for. It leaves `origins` out of date.
  void finish();

private:
  [[nodiscard]] std::vector<llvm::Value*> needs_of(llvm::Value* address) const;
  llvm::Value* make(llvm::Value* address);

  llvm::Function& kernel_;
  const lifted_kernel& lifted_;
  const provenance& origins_;
  std::unordered_map<llvm::Value*, llvm::Value*> pointers_;
  std::vector<llvm::PHINode*> phis_;
};

} // namespace dcl::ptx
