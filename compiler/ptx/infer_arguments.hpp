// The analysis that tells a bare PTX kernel's pointers from its numbers, by what it does with them.
#pragma once

#include "compiler/ptx/translate.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::ptx {

/// `kernel` has been lifted with no arguments, and its memory resolved. Throws `fault` where the
/// PTX leaves a doubt.
std::vector<argument> infer_arguments(llvm::Function& kernel, const function& declared);

} // namespace dcl::ptx
