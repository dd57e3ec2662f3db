// LLVM fuses a * b + c, unless it finds that a and b are constants: then it rounds their product.
// What it finds depends on how it unrolls and copies code, which differs between a kernel's forms.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::variants {

/// Whether a flat kernel has a multiply-add whose factors an optimiser may or may not find to be
/// constants, with an inexact product. It errs towards yes.
bool may_fold_products(llvm::Function& kernel);

} // namespace dcl::variants
