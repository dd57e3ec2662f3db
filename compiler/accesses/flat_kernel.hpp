// A kernel as one function, so that a pass sees each of its accesses in its context.
#pragma once

#include <memory>

#include "compiler/accesses/source_ir.hpp"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace dcl::accesses {

/// A module of its own, in which the kernel calls only built-in functions, and holds its scalars in
/// registers. Its arithmetic is as the source has it.
class flat_kernel {
public:
  /// `name` is the one in the text. `source` outlives this. Throws input_error if the source cannot
  /// be read, or the kernel recurses or is too large.
  flat_kernel(const source_ir& source, const std::string& name);
  flat_kernel(const flat_kernel&) = delete;
  flat_kernel& operator=(const flat_kernel&) = delete;
  ~flat_kernel();

  [[nodiscard]] llvm::Function& function() const { return *function_; }

private:
  std::unique_ptr<llvm::Module> module_;
  llvm::Function* function_;
};

/// Its text will have these after the parameters that it has now, of which there must be one.
void declare_more_parameters(llvm::Function& kernel, const std::string& declarations);

struct source_line {
  std::string file;
  /// 0 if it is not known, as in a translation that has no `#line`.
  int line = 0;
};

source_line line_of(const llvm::Instruction& instruction);

} // namespace dcl::accesses
