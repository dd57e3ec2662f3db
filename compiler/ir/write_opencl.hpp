// The pipeline's one way out: LLVM IR to structured OpenCL C.
#pragma once

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace dcl::ir {

/// Writes OpenCL C 1.2 with no `goto`, which keeps every rounding. The module may be changed.
/// Throws input_error for IR that OpenCL C cannot express.
/// With `shows_marks`, each access that has a mark is preceded by that text.
std::string write_opencl(llvm::Module& program, bool shows_marks = false);

} // namespace dcl::ir
