// A kernel's integer operations, which wrap round at their widths, on numbers and on whole cells.
//
// A value is held with its sign extended to 64 bits, but a truth value is 0 or 1, and is the same
// throughout a cell.
#pragma once

#include <span>

#include "core/slice_instruction.hpp"
#include "runtime/planning/clauses/range_arithmetic.hpp"

namespace dcl::slices {

/// The low bits of `value`.
int64_t held_as(int64_t value, int bits);

/// Empty unless all of it lies within `bytes`.
std::optional<int64_t> integer_in(std::span<const std::byte> bytes, int64_t offset, int bits);

/// Empty where the result is not defined, as for a division by zero. An operation with one operand
/// ignores `b`.
std::optional<int64_t> on_numbers(const slice_instruction& operation, int operand_bits, int64_t a,
                                  int64_t b);

/// The same for each point of a cell. Also empty if `arithmetic` needs the cell divided.
std::optional<clauses::affine> on_cell(const slice_instruction& operation, int operand_bits,
                                       const clauses::affine& a, const clauses::affine& b,
                                       const clauses::cell& over,
                                       clauses::range_arithmetic& arithmetic);

} // namespace dcl::slices
