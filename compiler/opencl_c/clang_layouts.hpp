// A reader of types and kernel signatures from Clang's tree.
#pragma once

#include "compiler/opencl_c/outline.hpp"

namespace clang {
class ASTContext;
class FunctionDecl;
} // namespace clang

namespace dcl::opencl_c {

/// The typedefs, structs and enums at the top level of the user's text.
std::map<std::string, dsl::named_type> types_in(const clang::ASTContext& tree);

/// Sets `kernel` and `pointers`.
void outline_signature(const clang::FunctionDecl& kernel, function_outline& out);

} // namespace dcl::opencl_c
