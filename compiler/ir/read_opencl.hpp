// A reader of OpenCL C into LLVM IR, through Clang in this process.
#pragma once

#include <memory>

#include "compiler/opencl_c/preprocess.hpp"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace dcl::ir {

/// The file that Clang gives text which no `#line` has named.
constexpr const char* unnamed_source = "preprocessed.cl";

/// Gives Clang's IR, before any pass, with the source's types and kernel parameters as metadata.
/// Throws input_error with Clang's first error.
std::unique_ptr<llvm::Module> read_opencl(const opencl_c::preprocessed& source,
                                          const std::vector<std::string>& language_options,
                                          llvm::LLVMContext& context);

} // namespace dcl::ir
