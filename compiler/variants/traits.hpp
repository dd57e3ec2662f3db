// What a flat kernel's results depend on, besides its arguments.
#pragma once

#include <string>

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::variants {

/// What may make the order of its work-items show, as in "it prints", or "".
std::string sign_of_order(llvm::Function& kernel);
bool sees_groups(const llvm::Function& kernel);
/// Only moving reals does not count. A comparison does, as a device may take a subnormal for 0.
bool does_real_arithmetic(const llvm::Function& kernel);

} // namespace dcl::variants
