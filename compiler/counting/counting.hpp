// The pass that makes the form of a kernel that counts what it does.
#pragma once

#include "dcl/plan/counting.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::counting {

/// From a flat kernel, which is left as it is. If there can be none, the result says why.
counting_kernel counting_form(const llvm::Function& flat, const kernel_description& described);

} // namespace dcl::counting
