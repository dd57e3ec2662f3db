// Local variables that every work-item of a group sets once and alike, as in `tile.width = w`.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::ptx {

/// Keeps each such scalar, or member of a struct, in a register, where analyses can follow it. An
/// index into an array member is taken to stay in that member.
void privatise_group_constants(llvm::Function& kernel);

} // namespace dcl::ptx
