// The part of a source's contract that goes beyond `source_description`.
#pragma once

namespace dcl {

/// Built with this macro defined, a source may give the user's kernels with no edits and no hidden
/// parameters. The edits cost some kernels a tenth of their speed on a GPU, and a job with one
/// device need not pay that.
constexpr const char* uncut_macro = "DCL_UNCUT_KERNELS";

/// The bytes by which a pointer is moved back are a multiple of this.
constexpr int shift_alignment = 128;

} // namespace dcl
