// The edits that let a kernel run as one part of a launch.
#pragma once

#include "compiler/outline.hpp"

namespace dcl {

/// `text`, changed as `source_description` and core/folded_kernels.hpp say. Every token stays on
/// its line.
std::string edit_for_parts(const std::string& text, const source_outline& source);

} // namespace dcl
