// The edits that let a kernel run as one part of a launch.
#pragma once

#include "compiler/opencl_c/outline.hpp"

namespace dcl::edits {

/// `text`, changed as `source_description` and core/folded_kernels.hpp say. Every token stays on
/// its line. Where the driver's `options` let it round each version of a text in its own way, there
/// is one version, which runs whole launches too and folds nothing.
std::string edit_for_parts(const std::string& text, const opencl_c::source_outline& source,
                           const std::string& options = "");

/// `text`, changed as core/guarded_kernels.hpp says.
std::string edit_for_guards(const std::string& text, const opencl_c::source_outline& source);

/// A source that is `form` where `macro` is defined, and otherwise `rest`.
std::string with_form(const std::string& macro, const std::string& form, const std::string& rest);
/// In place of a form that is needed and cannot be made: the driver stops with this message.
std::string refusal_text(const std::string& message);

} // namespace dcl::edits
