// The pass that brings a flat kernel into the few forms that the later passes know.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace dcl::variants {

/// Unrolls short loops of fixed length, and turns small copies and `vload4` into loads and stores.
void simplify_for_lanes(llvm::Function& kernel);

/// The innermost ones, unless the source says how to unroll them. Returns whether there are any.
bool mark_tunable_loops(llvm::Function& kernel);

/// Leaves two-way branches and one return. Each loop gets one way in, one back edge, and exits of
/// its own, through whose phis all its values leave. Throws input_error.
void shape_control_flow(llvm::Function& kernel);

} // namespace dcl::variants
