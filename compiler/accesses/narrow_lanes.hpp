// A pass that makes accesses to vectors touch only the lanes that the source names, so that
// inference claims no more.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::accesses {

/// Clang loads the whole of `p[i]` for `p[i].x = 1`, which would pass for a read before a write.
void narrow_lanes(llvm::Function& kernel);

} // namespace dcl::accesses
