// The vectoriser's entry point, which makes a kernel's variant for each width.
#pragma once

#include "dcl/plan/variants.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl {

/// Changes the flat kernel. One that can have no variants gets the reason.
kernel_variants variants_of(llvm::Function& flat, const kernel_description& described);

} // namespace dcl
