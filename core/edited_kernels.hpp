// The part of a source's contract that goes beyond `source_description`.
#pragma once

#include "dcl/plan/types.hpp"

namespace dcl {

/// Built with this macro defined, a source may give the user's kernels with no edits and no hidden
/// parameters. The edits cost some kernels a tenth of their speed on a GPU, and a job with one
/// device need not pay that.
constexpr const char* uncut_macro = "DCL_UNCUT_KERNELS";

/// The bytes by which a pointer is moved back are a multiple of this.
constexpr std::int64_t shift_alignment = 128;

/// The bytes that a pointer's shift counts in. Whole elements are best: after arithmetic in bytes,
/// NVIDIA's compiler no longer turns a loop's indices into increments.
inline std::int64_t shift_unit(const type& pointed_to) {
  const auto bytes = static_cast<std::int64_t>(pointed_to.bytes);
  return bytes > 0 && shift_alignment % bytes == 0 ? bytes : 1;
}

} // namespace dcl
