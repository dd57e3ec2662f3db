// What the traced visits to a kernel's sites show.
#pragma once

#include "runtime/studies/count/record.hpp"

namespace dcl::count {

/// What warps move for each work-item's visit to an access.
struct access_pattern {
  double sectors = 0;
  /// Of 128 bytes.
  double lines = 0;
  /// If it were to local memory, with its 32 banks of one word.
  double bank_words = 0;
  double bank_passes = 0;
  /// The fraction of the bits that differ from one sector to the next.
  double flips = 0;
};

access_pattern pattern_of(const record& made, std::size_t access);

/// The fraction of the bits that differ between the operands of two operations of the class, drawn
/// at random. A unit takes its instructions from many warps in turn, so that is what its wires see.
double operand_flips(const record& made, operation_class of);

} // namespace dcl::count
