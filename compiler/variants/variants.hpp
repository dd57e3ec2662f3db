// The vectoriser's entry point, which makes a kernel's variant for each width.
#pragma once

#include "dcl/plan/variants.hpp"

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::variants {

/// Changes the flat kernel. One that can have no variants gets the reason. Only a kernel that
/// `may_fold` any of its pointers gets texts for folded buffers.
kernel_variants variants_of(llvm::Function& flat, const kernel_description& described,
                            bool may_fold);

} // namespace dcl::variants
