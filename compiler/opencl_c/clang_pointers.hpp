// The analysis that follows `global` pointers through Clang's tree, from a function's parameters to
// its accesses.
#pragma once

#include <string>

#include "compiler/opencl_c/outline.hpp"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace dcl::opencl_c {

/// Sets the `flow` of each function, whose calls have been outlined. `defined` lists the same
/// functions. One whose name starts with any of `pointwise` is taken to touch only what its
/// pointer arguments point to, as an atomic function does.
void trace_pointers(const std::vector<const clang::FunctionDecl*>& defined,
                    const std::vector<std::string>& pointwise,
                    std::vector<function_outline>& functions);

} // namespace dcl::opencl_c
