// The passes of LLVM's own that dcl uses. None reorders, fuses or splits arithmetic.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace llvm {
class Module;
} // namespace llvm

namespace dcl::ir {

enum class pass : std::uint8_t {
  fold,
  make_registers,
  /// The reverse, for every value that lives longer than its block.
  spill_registers,
  drop_dead_code,
  tidy_branches,
  /// Gives each loop one back edge.
  tidy_loops,
  /// Makes each value leave its loop through a phi.
  close_loops,
  /// Wholly, where they are short or the source asks for it.
  unroll_fixed_loops,
  lower_switches,
  /// Computes equal values once.
  share_values,
  drop_unused_globals,
  merge_constants,
  // These bring a kernel near to what a driver would make of it.
  split_vectors,
  combine,
  rotate_loops,
  hoist_invariants,
  share_loads
};

void run_passes(llvm::Module& program, std::initializer_list<pass> in_order);

} // namespace dcl::ir
