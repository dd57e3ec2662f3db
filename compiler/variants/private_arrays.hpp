// The pass that gives each lane its own copy of a kernel's private arrays.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::variants {

/// An array that is only ever read and written in elements of one size is interleaved, so that an
/// index on which the lanes agree gives one vector. Throws input_error if they are too large.
void spread_private_arrays(llvm::Function& kernel, int width);

} // namespace dcl::variants
