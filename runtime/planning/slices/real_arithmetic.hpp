// A kernel's operations on reals, for any way in which a device may round or fuse them.
//
// A real is held as two floats in one integer, between which the device's own value is sure to lie.
#pragma once

#include <optional>

#include "core/slice_instruction.hpp"

namespace dcl::slices {

/// For an instruction with the code `real`. Empty if the result is not finite, or is an integer or
/// a truth value that the bounds leave open.
std::optional<std::int64_t> on_reals(const slice_instruction& operation, std::int64_t a,
                                     std::int64_t b);

} // namespace dcl::slices
